"""Tables with a row for each item: `base.Table` is the interface, with a module for each format.

`formats` opens any of them. For text, `dialects`, `records` and `headers` take the one look that
reading and writing share. `measuring`, `rules`, `attributes` and `labelled` turn columns into
distances, constraints and classes. pandas, openpyxl and pyarrow are imported only where needed.
"""

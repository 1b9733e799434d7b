"""Tables with a row for each item: `base.Table` is the interface, with a module for each format.

`formats` opens any of them. `measuring`, `rules` and `labelled` turn their columns into distances,
constraints and classes. This package may import `io`'s helpers and the layers below `io`; pandas,
openpyxl and pyarrow are imported only where a file needs them.
"""

"""What a table's columns hold: numbers, dates, categories, bits, ids, places or totals.

Files and DataFrames both go through these checks; `frames` applies them to a DataFrame. This
package may import `_support`, and imports pandas only where a column needs it.
"""

"""Distances as users hold them: square tables, triangles, PHYLIP files and lists of pairs.

Each reader gives a square array and its labels to `directions.matrix_contents`. This package may
import the table formats of `io.tables`, and the layers below `io`.
"""

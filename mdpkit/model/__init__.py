"""The vocabulary: a Problem and its objective, the Run that a solver works in, and the Result.

It may import `distances` and `_support`, and knows no solver and no file format.
"""

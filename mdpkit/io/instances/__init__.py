"""The file layouts of benchmark libraries, a module for each. `layouts` tells them apart.

This package may import `io`'s helpers and the layers below `io`.
"""

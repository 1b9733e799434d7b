"""MDPLIB, the benchmark library of Martí and colleagues: instances by name, and their values."""

from mdpkit.mdplib.catalogue import Reference, load, names, reference
from mdpkit.mdplib.families import generate

__all__ = ["Reference", "generate", "load", "names", "reference"]

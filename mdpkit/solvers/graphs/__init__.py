"""Independent sets that meet requirements, in a graph of conflicts. It knows nothing of distances."""

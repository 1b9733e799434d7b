"""The largest problems that each Pyomo model takes."""

from mdpkit._support.memory import check_memory
from mdpkit.errors import InputError

# For each model: the most items, and the bytes that Pyomo needs for each pair.
MODEL_LIMITS = {
    "pairwise": (500, 5000),
    "star": (500, 6000),
    "glover": (2000, 600),
    "quadratic": (2000, 900),
    "cuts": (2000, 50),
}


def check_model(model: str, n: int) -> None:
    most, bytes_per_pair = MODEL_LIMITS[model]
    remedy = "use the solver auto, or bnb for a proof"
    if n > most:
        raise InputError(f"the {model} model takes at most {most:,} items, not {n:,}; {remedy}")
    check_memory(n * n // 2 * bytes_per_pair, f"the {model} model of {n:,} items", remedy)

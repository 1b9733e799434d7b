"""Which objective each model has, and the largest problem that it takes."""

from typing import NamedTuple

from mdpkit._support.memory import check_memory, fits_in_memory
from mdpkit.errors import InputError
from mdpkit.model.problem import Problem


class Formulation(NamedTuple):
    """The facts about a model that are needed before it is built."""

    criterion: str
    most_items: int
    bytes_per_pair: int  # What building it takes.

    def fits(self, n: int) -> bool:
        """Whether the model of n items is within the limit, and the memory available."""
        return n <= self.most_items and fits_in_memory(n * n // 2 * self.bytes_per_pair)


FORMULATIONS = {
    "glover": Formulation("max-sum", most_items=2000, bytes_per_pair=600),
    "star": Formulation("max-sum", most_items=500, bytes_per_pair=6000),
    "pairwise": Formulation("max-sum", most_items=500, bytes_per_pair=5000),
    "quadratic": Formulation("max-sum", most_items=2000, bytes_per_pair=900),
    "cuts": Formulation("max-sum", most_items=2000, bytes_per_pair=50),
    "kuo": Formulation("max-min", most_items=1000, bytes_per_pair=2500),
    "threshold": Formulation("max-min", most_items=2000, bytes_per_pair=200),
}


def check_model(name: str, problem: Problem) -> None:
    """Refuse a problem that has another objective than the model, or is too large for it."""
    formulation = FORMULATIONS[name]
    if problem.criterion != formulation.criterion:
        suitable = [
            other for other, facts in FORMULATIONS.items() if facts.criterion == problem.criterion
        ]
        remedy = f"; use the model {' or '.join(suitable[:2])}" if suitable else ""
        raise InputError(
            f"the {name} model is for {formulation.criterion}, and this problem is "
            f"{problem.criterion}{remedy}"
        )
    n = problem.n
    remedy = "use the solver auto, or bnb for a proof"
    if n > formulation.most_items:
        raise InputError(
            f"the {name} model takes at most {formulation.most_items:,} items, not {n:,}; {remedy}"
        )
    check_memory(
        n * n // 2 * formulation.bytes_per_pair, f"the {name} model of {n:,} items", remedy
    )

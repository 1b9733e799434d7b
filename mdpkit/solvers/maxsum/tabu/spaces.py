"""The choice between the integer space and the float space."""

from collections.abc import Callable

import numpy as np

from mdpkit.solvers.maxsum.tabu.float_space import FloatSpace
from mdpkit.solvers.maxsum.tabu.integer_space import IntegerSpace
from mdpkit.solvers.maxsum.tabu.limits import no_limits

SwapSpace = IntegerSpace | FloatSpace


def swap_space(
    distances: np.ndarray, scores: np.ndarray, m: int, check: Callable[[], None] = lambda: None
) -> SwapSpace:
    """The fastest space that keeps apart the values which this problem's search must tell apart."""
    space = IntegerSpace.of(distances, scores, m, check)
    return space or FloatSpace(distances, scores, m, limits=no_limits(len(distances)), check=check)

"""For each model that needs only its coefficients, the function that completes it."""

from mdpkit.formulations.choice import AddObjective
from mdpkit.formulations.maxmin.kuo import add_kuo
from mdpkit.formulations.maxsum.glover import add_glover
from mdpkit.formulations.maxsum.pairwise import add_pairwise, add_star
from mdpkit.formulations.maxsum.quadratic import add_quadratic

OBJECTIVES: dict[str, AddObjective] = {
    "glover": add_glover,
    "star": add_star,
    "pairwise": add_pairwise,
    "quadratic": add_quadratic,
    "kuo": add_kuo,
}

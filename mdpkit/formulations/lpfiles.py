"""Models as LP and MPS files."""

from pathlib import Path

from mdpkit._support.arguments import one_of
from mdpkit.errors import InputError
from mdpkit.formulations.glover import glover
from mdpkit.formulations.pairwise import pairwise, star
from mdpkit.formulations.quadratic import quadratic
from mdpkit.io.files import PathLike, replacing
from mdpkit.model.problem import Problem

MODELS = {"glover": glover, "star": star, "pairwise": pairwise, "quadratic": quadratic}


def export(problem: Problem, path: PathLike, model: str = "glover") -> None:
    """Write the glover, star, pairwise or quadratic model to an .lp or .mps file."""
    path, build = Path(path), MODELS[one_of("model", model, MODELS)]
    if (suffix := path.suffix.lower()) not in (".lp", ".mps"):
        raise InputError(f"{path}: the file's name must end in .lp or .mps")
    with replacing(path) as scratch:
        build(problem).write(str(scratch), suffix[1:], io_options={"symbolic_solver_labels": True})

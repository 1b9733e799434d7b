"""`write`: a plain problem in the MDPLIB layout."""

from pathlib import Path

from mdpkit._support.memory import check_dense
from mdpkit.errors import InputError
from mdpkit.io import files
from mdpkit.model.problem import Problem


def write(problem: Problem, path: files.PathLike) -> None:
    """Write a problem in the MDPLIB layout: `n m`, and then `i j distance` for every pair.

    Every distance is written in full, so reading the file gives the same problem. The layout holds
    only distances and m, so a problem with anything more is refused.

    Parameters
    ----------
    problem : Problem
        Under max-sum, with no scores, constraints, or included or excluded items.
    path : str or path
        Compressed if it ends in .gz, .xz or .bz2.
    """
    if not isinstance(problem, Problem):
        raise InputError(f"write takes a Problem, not a {type(problem).__name__}")
    if problem.features:
        used = ", ".join(sorted(feature.value for feature in problem.features))
        raise InputError(
            f"the MDPLIB layout cannot hold {used}; write the problem without them, "
            "or export a model, which keeps them"
        )
    check_dense(problem.n, 0)
    with files.writing(Path(path)) as stream:
        stream.write(f"{problem.n} {problem.m}\n")
        for i in range(problem.n - 1):
            row = problem.oracle.block(slice(i, i + 1), slice(i + 1, None))[0].tolist()
            text = "".join([f"{i} {j} {distance!r}\n" for j, distance in enumerate(row, i + 1)])
            stream.write(text.replace(".0\n", "\n"))

"""Solutions in words, and as records for JSON."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mdpkit.cli.output import left_out_ids
from mdpkit.io import solutions
from mdpkit.io.contents import Contents
from mdpkit.mdplib import Reference
from mdpkit.model.constraints.base import Usage, limits_in_words
from mdpkit.model.notable_limits import notable_limits
from mdpkit.model.problem import Problem
from mdpkit.model.result import Progress, Result, listing, search_fields, solver_fields

_MOST_LIMITS_LISTED = 30
_WHERE_ALL_ARE = "--output or --json"


@dataclass(frozen=True)
class Summary:
    """Describes the sets of one problem. The objective also comes last, where a script finds it."""

    problem: Problem
    contents: Contents
    known: Reference | None

    def of_problem(self) -> dict[str, str]:
        """What was solved."""
        problem = self.problem
        size = "any size" if problem.m is None else f"m = {problem.m:,}"
        criterion = "" if problem.criterion == "max-sum" else f", {problem.criterion}"
        fields = {"problem": f"{problem.name} (n = {problem.n:,}, {size}{criterion})"}
        return fields | reading_fields(self.contents)

    def of_solve(self, results: Sequence[Result], solver: str, verbose: bool) -> dict[str, str]:
        """The answer first, with the ranking if there are several. Then the problem and the search."""
        best = results[0]
        proof = "proved the best" if best.status == "optimal" else "the best found"
        fields = {
            "answer": f"{len(best.selected):,} items with objective {best.objective:.12g}, {proof}",
            "selected": listing(best.labels, _WHERE_ALL_ARE),
        }
        if _is_refuted(best, self.known):
            fields["doubt"] = (
                "the best known value exceeds this solver's bound; unless the solver adds "
                "constraints, that bound is wrong"
            )
        if len(results) > 1:
            fields["best sets"] = self._ranking(results)
        fields |= self.of_problem() | {"solver": solver}
        fields |= search_fields(best, "--time-limit", "--patience")
        if verbose:
            fields |= solver_fields(best)
        return fields | self.of_set(best.selected, best.objective)

    def of_set(self, selected: np.ndarray, objective: float) -> dict[str, str]:
        """How a set stands against its limits and the published value, and what it is worth."""
        fields = {}
        usage, left_out = notable_limits(self.problem, selected, _MOST_LIMITS_LISTED)
        if usage:
            fields["constraints"] = _usage_lines(usage, left_out)
        if parts := self._parts(selected):
            fields["diversity"] = f"{parts['diversity']:.12g}"
            fields["score"] = f"{parts['score']:.12g} (weight {self.problem.score_weight:g})"
        fields |= reference_field(objective, self.known)
        return fields | {"objective": f"{objective:.12g}"}

    def record(
        self, results: Sequence[Result], solver: str, seed: int, is_ranking: bool
    ) -> dict[str, Any]:
        """What `--json` prints, and a solution file keeps."""
        sets = [
            solutions.result_fields(self.problem, result) | self._parts(result.selected)
            for result in results
        ]
        record = solutions.problem_fields(self.problem) | {"solver": solver, "seed": seed} | sets[0]
        record |= reference_record(self.known)
        if is_ranking:
            record["top"] = [{k: v for k, v in each.items() if k != "trace"} for each in sets]
        return record

    def _parts(self, selected: np.ndarray) -> dict[str, float]:
        """The two terms of an objective that has scores. The score is before its weight."""
        if self.contents.scores is None:
            return {}
        return {
            "diversity": self.problem.diversity(selected),
            "score": math.fsum(self.contents.scores[selected]),
            "score_weight": self.problem.score_weight,
        }

    def _ranking(self, results: Sequence[Result]) -> str:
        rows = []
        for rank, result in enumerate(results, 1):
            row = [f"{rank}.", f"{result.objective:.12g}"]
            if parts := self._parts(result.selected):
                row += [f"diversity {parts['diversity']:.8g}", f"score {parts['score']:.8g}"]
            proof = "proved" if result.status == "optimal" else "not proved"
            rows.append([*row, proof, listing(result.labels, _WHERE_ALL_ARE)])
        return _aligned(rows)


def reading_fields(contents: Contents) -> dict[str, str]:
    """How the file was read."""
    fields = {
        "distance": contents.measure,
        "left out": left_out_ids(contents.left_out) if contents.left_out else "",
        "attributes": contents.joined,
    }
    return {name: words for name, words in fields.items() if words}


def reference_field(objective: float, known: Reference | None) -> dict[str, str]:
    """How `objective` stands against the published value, if there is one."""
    return {} if known is None else {_title(known): _comparison(objective, known)}


def reference_record(known: Reference | None) -> dict[str, Any]:
    """The published value, for JSON."""
    return {"best_known": known and known.value, "best_known_verified": known and known.verified}


def progress_line(progress: Progress, known: Reference | None) -> str:
    """The state of a running search."""
    parts = [f"{progress.seconds:.1f} s", f"{progress.iterations:,} iterations"]
    if progress.objective is not None:
        parts.append(f"best {progress.objective:.10g}")
    if progress.bound is not None:
        parts.append(f"bound {progress.bound:.10g}")
    if known is not None:
        parts.append(f"{_title(known)} {known.value:.10g}")
    return "compiling" if progress.compiling else "   ".join(parts)


def _is_refuted(result: Result, known: Reference | None) -> bool:
    if result.bound is None or known is None or not known.verified or known.status == "doubtful":
        return False
    return not known.is_reached_by(result.bound)


def _title(known: Reference) -> str:
    return "published" if known.status == "published" else "best known"


def _usage_lines(usage: Sequence[Usage], left_out: int) -> str:
    rows = [
        [use.name, f"{use.value:.12g}", f"({limits_in_words(use.lower, use.upper)})"]
        for use in usage
    ]
    more = f"\n... ({len(usage) + left_out:,} in all; see --json)" if left_out else ""
    return _aligned(rows) + more


def _aligned(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _comparison(objective: float, known: Reference) -> str:
    if not known.is_reached_by(objective):
        short = known.value - objective
        verdict = f"{short:.6g} below it (gap {100 * short / abs(known.value):.3g}%)"
        if known.source_best is not None:
            same = ", the same as this" if objective == known.source_best else ""
            verdict += f"\n{known.source}'s own best run reached {known.source_best:.12g}{same}"
    else:
        verdict = "beaten" if known.is_beaten_by(objective) else "matched (gap 0%)"
    remarks = [known.status] * (known.status not in ("best-known", "published")) + [known.source]
    if known.upper_bound is not None:
        remarks.append(f"at most {known.upper_bound:.12g}")
    if not known.verified:
        remarks.append("unverified: only the name matches")
    return f"{known.value:.12g} ({'; '.join(remarks)}): {verdict}"

"""Solutions in words."""

from collections.abc import Hashable, Sequence

from mdpkit.io.options import ReadOptions
from mdpkit.io.reader import Contents
from mdpkit.mdplib import Reference
from mdpkit.model.budget import reaches
from mdpkit.model.result import Progress, Result

_MOST_LISTED, _MOST_COLUMNS_LISTED = 50, 12
_ENDINGS = {
    "proof": "proved",
    "time": "reached the time limit",
    "iterations": "reached the iteration limit",
    "target": "reached the target",
    "finished": "finished",
    "interrupt": "interrupted",
}


def distance_fields(contents: Contents, options: ReadOptions) -> dict[str, str]:
    """What was measured, so that a column taken by mistake shows."""
    if contents.points is None:
        return {}
    count = contents.points.shape[1]
    named = 0 < len(contents.columns) <= _MOST_COLUMNS_LISTED
    columns = ", ".join(contents.columns) if named else f"{count:,} columns"
    scale = f" (scale: {options.scale})" if options.scale else ""
    return {"distance": f"{options.metric_or_default} on {columns}{scale}"}


def result_fields(result: Result, known: Reference | None) -> dict[str, str]:
    fields = {"selected": _listing(result.labels), "status": result.status}
    if result.status != "optimal" and result.bound is not None:
        fields["status"] += (
            f"; no set exceeds {result.bound:.12g} (gap {100 * (result.gap or 0):.3g}%)"
        )
    fields["time"] = (
        f"{_ENDINGS[result.stop_reason]} after {result.seconds:.3g} s and "
        f"{result.iterations:,} iterations; best found at {result.time_to_best:.3g} s"
    )
    return fields | objective_fields(result.objective, known)


def objective_fields(objective: float, known: Reference | None) -> dict[str, str]:
    fields = {} if known is None else {"best known": _comparison(objective, known)}
    return fields | {"objective": f"{objective:.12g}"}


def progress_line(progress: Progress, known: Reference | None) -> str:
    parts = [f"{progress.seconds:.1f} s", f"{progress.iterations:,} iterations"]
    if progress.objective is not None:
        parts.append(f"best {progress.objective:.10g}")
    if progress.bound is not None:
        parts.append(f"bound {progress.bound:.10g}")
    if known is not None:
        parts.append(f"best known {known.value:.10g}")
    return "compiling" if progress.compiling else "   ".join(parts)


def _comparison(objective: float, known: Reference) -> str:
    if not reaches(objective, known.value):
        short = known.value - objective
        verdict = f"{short:.6g} below it (gap {100 * short / abs(known.value):.3g}%)"
    else:
        verdict = "matched (gap 0%)" if reaches(known.value, objective) else "beaten"
    remarks = [known.source] if known.status == "best-known" else [known.status, known.source]
    remarks += [] if known.verified else ["unverified: only the name matches"]
    return f"{known.value:.12g} ({'; '.join(remarks)}): {verdict}"


def _listing(labels: Sequence[Hashable]) -> str:
    if len(labels) <= _MOST_LISTED:
        return ", ".join(map(str, labels)) or "nothing"
    return (
        ", ".join(map(str, labels[:8])) + f", ... ({len(labels):,} in all; see --output or --json)"
    )

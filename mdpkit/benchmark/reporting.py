"""`report`: a campaign as one HTML page, with its tables and figures as files of their own."""

import base64
import re
from importlib.resources import files as package_files
from pathlib import Path

import jinja2

from mdpkit.benchmark import selector_report, solver_report
from mdpkit.benchmark.store import read_campaign
from mdpkit.benchmark.tables import Contents, Picture
from mdpkit.errors import InputError
from mdpkit.io.files import PathLike, writing
from mdpkit.plots import style

_OCCASIONAL_TABLE = re.compile(r"(failures|(wilcoxon|friedman)-[\w-]+)\.(csv|md|tex)")


def report(folder: PathLike, out: PathLike | None = None, *, scoring: str = "accuracy") -> Path:
    """Write a campaign's report, and return the path of its self-contained page.

    Beside the page go its tables as CSV, Markdown and LaTeX, and its figures as PNG.

    Parameters
    ----------
    out : where to write; by default `report` inside the campaign's folder.
    scoring : for selection methods, what to plot and test: "accuracy", "f1" or "rmse".
    """
    return write_report(Path(folder), None if out is None else Path(out), scoring)[1]


def write_report(folder: Path, out: Path | None, scoring: str) -> tuple[Contents, Path]:
    campaign, out = read_campaign(folder), out or folder / "report"
    if not campaign.runs:
        raise InputError(f"{folder} has no finished runs yet")
    if campaign.kind == "solvers":
        contents = solver_report.contents(campaign)
    else:
        contents = selector_report.contents(campaign, scoring)
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot write to {out}: {error.strerror}") from None

    if out == folder / "report":  # What an earlier report held may no longer be true.
        for path in out.iterdir():
            if _OCCASIONAL_TABLE.fullmatch(path.name):
                path.unlink()
    for table in [contents.summary, *contents.details]:
        for suffix, text in (
            ("csv", table.csv()),
            ("md", table.markdown()),
            ("tex", table.latex()),
        ):
            with writing(out / f"{table.name}.{suffix}") as stream:
                stream.write(text)
    images = {picture.name: _saved(picture, out) for picture in contents.pictures}
    source = package_files(__package__).joinpath("report.html").read_text(encoding="utf-8")
    template = jinja2.Template(source, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    with writing(page := out / "report.html") as stream:
        stream.write(
            template.render(
                name=folder.resolve().name, campaign=campaign, contents=contents, images=images
            )
        )
    return contents, page


def _saved(picture: Picture, out: Path) -> str:
    style.save(picture.figure, path := out / f"{picture.name}.png", dpi=160)
    return base64.b64encode(path.read_bytes()).decode()

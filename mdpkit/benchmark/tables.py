"""The parts of a report, and its tables as text in several formats. Names always stay text."""

import math
import re
from dataclasses import dataclass, field
from numbers import Integral, Real

import pandas as pd
from matplotlib.figure import Figure

from mdpkit.benchmark import statistics

_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}
_LATEX |= {character: "\\" + character for character in "&%$#_{}"}


@dataclass(frozen=True)
class Table:
    name: str  # Of its files.
    title: str
    frame: pd.DataFrame
    note: str = ""
    in_full: tuple[str, ...] = ()  # Columns whose every digit matters.

    @property
    def headings(self) -> list[str]:
        return list(map(str, self.frame.columns))

    @property
    def numeric(self) -> list[bool]:
        return list(map(pd.api.types.is_numeric_dtype, self.frame.dtypes))

    @property
    def cells(self) -> list[list[str]]:
        digits = [12 if heading in self.in_full else 4 for heading in self.headings]
        return [list(map(shown, row, digits)) for row in self.frame.itertuples(index=False)]

    def csv(self) -> str:
        """Numbers in full. Text that a spreadsheet would take for a formula gets an apostrophe."""

        def guarded(cell: object) -> object:
            return f"'{cell}" if isinstance(cell, str) and re.match(r"\s*[=+\-@]", cell) else cell

        return (
            self.frame.map(guarded).rename(columns=guarded).to_csv(index=False, lineterminator="\n")
        )

    def markdown(self) -> str:
        def line(cells: list[str]) -> str:
            escaped = (
                re.sub(r"([\\`*\[\]<>|&$~]|\b_|_\b)", r"\\\1", " ".join(c.split())) for c in cells
            )
            return f"| {' | '.join(escaped)} |\n"

        rule = "|" + "".join("--:|" if numeric else "---|" for numeric in self.numeric) + "\n"
        return line(self.headings) + rule + "".join(map(line, self.cells))

    def latex(self) -> str:
        """For the booktabs package."""

        def line(cells: list[str]) -> str:
            escaped = (" ".join(cell.split()).translate(str.maketrans(_LATEX)) for cell in cells)
            return " & ".join(escaped) + " \\\\\n"

        columns = "".join("r" if numeric else "l" for numeric in self.numeric)
        return (
            f"\\begin{{tabular}}{{{columns}}}\n\\toprule\n{line(self.headings)}\\midrule\n"
            f"{''.join(map(line, self.cells))}\\bottomrule\n\\end{{tabular}}\n"
        )


@dataclass(frozen=True)
class Picture:
    name: str
    caption: str
    figure: Figure


@dataclass(frozen=True)
class Contents:
    title: str
    summary: Table
    pictures: list[Picture]
    details: list[Table]
    key_columns: list[str]  # Those of the summary that fit a terminal.
    alerts: list[str] = field(default_factory=list)


def shown(cell: object, digits: int) -> str:
    if isinstance(cell, Integral):
        return str(cell)
    if not isinstance(cell, Real):
        return "" if cell is None or cell is pd.NA else str(cell)
    value = float(cell)
    if not math.isfinite(value):
        return "-" if math.isnan(value) else "never"
    return f"{value:.0f}" if 10**digits <= abs(value) < 1e15 else f"{value:.{digits}g}"


def significance_tables(name: str, what: str, scores: pd.DataFrame, unit: str) -> list[Table]:
    """The significance tests on `scores`, where higher is better, if there are enough of them."""
    if min(scores.shape) < 2:
        return []
    pairs = statistics.wilcoxon(scores).rename(columns={"p_holm": "p, Holm"})
    note = f"Signed-rank tests over {len(scores):,} {unit}. "
    note += "Wins are the first's; Holm corrects for the many pairs."
    if gaps := len(scores) - len(scores.dropna()):
        note += f" Some runs are missing on {gaps:,} of them: each pair is tested on those that it "
        note += "shares, and Friedman's test takes only the complete ones."
    tables = [Table(f"wilcoxon-{name}", f"Wilcoxon: {what}", pairs, note)]
    if not math.isnan(p := statistics.friedman(scores)):
        ranks = statistics.nemenyi(scores).rename(columns="vs {}".format)
        ranks.insert(0, "mean rank", statistics.mean_ranks(scores))
        note = f"Friedman's p over {len(scores.dropna()):,} {unit} is {p:.3g}. "
        note += "Rank 1 is best; the other columns are Nemenyi's p-values."
        tables.append(
            Table(f"friedman-{name}", f"Friedman and Nemenyi: {what}", ranks.reset_index(), note)
        )
    return tables


def failures_table(runs: pd.DataFrame, keys: list[str]) -> list[Table]:
    failed = runs[runs["error"].notna()]
    counts = failed.groupby([*keys, "error"], sort=False).size().reset_index(name="runs")
    return [Table("failures", "Runs that failed", counts)] if len(failed) else []

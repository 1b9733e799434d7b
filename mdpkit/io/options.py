"""How the user asks for a file to be read, and what problem to make of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from mdpkit.errors import InputError
from mdpkit.model.constraints import Constraint
from mdpkit.model.items import listed

_LISTS = ("columns", "ignore", "include", "exclude", "constraints")
_COLUMN_RULES = ("min_per", "max_per", "min_total", "max_total")
_FOR_ANY_SOURCE = {
    "objective",
    "score_weight",
    "include",
    "exclude",
    "constraints",
    "min_distance",
    "distinct",
}


@dataclass(frozen=True)
class ReadOptions:
    """The keywords of `mdpkit.read`, which documents them. Each is empty unless it was given."""

    format: str | None = None
    encoding: str | None = None
    sheet: str | int | None = None
    header: bool | None = None
    id: str | None = None
    columns: list[str] = field(default_factory=list)
    ignore: list[str] = field(default_factory=list)
    metric: str | None = None
    scale: str | None = None
    packed_bits: bool = False
    objective: str | None = None
    scores: str | None = None
    score_weight: float | None = None
    include: list[Any] = field(default_factory=list)
    exclude: list[Any] = field(default_factory=list)
    min_per: Mapping[str, int] = field(default_factory=dict)
    max_per: Mapping[str, int] = field(default_factory=dict)
    min_total: Mapping[str, float] = field(default_factory=dict)
    max_total: Mapping[str, float] = field(default_factory=dict)
    min_distance: float | None = None
    distinct: bool = False
    constraints: list[Any] = field(default_factory=list)

    def __post_init__(self) -> None:
        if self.columns and self.ignore:
            raise InputError("give either the columns to use or those to ignore, not both")

    @classmethod
    def of(cls, **keywords: Any) -> "ReadOptions":
        """From a user's keywords, in which None stands for "not given"."""
        given = {name: value for name, value in keywords.items() if value is not None}
        for name, value in given.items():
            if name not in cls.__dataclass_fields__:
                raise InputError(f"there is no reading option {name!r}")
            if isinstance(value, Constraint):
                given[name] = [value]
            elif name in _LISTS:
                given[name] = listed(value, name)
            elif name in _COLUMN_RULES and not isinstance(value, Mapping):
                raise InputError(f"{name} must map columns to numbers, not be {value!r}")
        return cls(**given)

    def given(self) -> dict[str, Any]:
        """The options that were given, as keywords for `read`."""
        defaults = vars(ReadOptions())
        return {name: value for name, value in vars(self).items() if value != defaults[name]}

    def overridden_by(self, other: "ReadOptions") -> "ReadOptions":
        """These options, but for those that `other` gives. Rules on other columns stay."""
        merged = self.given()
        if other.columns or other.ignore:
            merged |= {"columns": [], "ignore": []}
        merged |= other.given()
        for name in _COLUMN_RULES:
            merged[name] = {**getattr(self, name), **getattr(other, name)}
        return ReadOptions(**merged)

    @property
    def file_options(self) -> list[str]:
        """The names of the given options that only a file can take."""
        return [name for name in self.given() if name not in _FOR_ANY_SOURCE]

    @property
    def column_rules(self) -> list[str]:
        """The columns, some followed by a colon and a group, that constraints are set on."""
        return [str(key) for name in _COLUMN_RULES for key in getattr(self, name)]

    @property
    def named_columns(self) -> list[str]:
        """Whatever the options use as the name of a column."""
        given = (self.id, self.scores, *self.columns, *self.ignore, *self.column_rules)
        return [str(column) for column in given if column is not None]

    @property
    def metric_or_default(self) -> str:
        """The metric for points."""
        return self.metric or "euclidean"

    @property
    def implies_points(self) -> bool:
        """Whether an option is given that only points can take."""
        return bool(self.metric or self.scale or self.columns or self.packed_bits)

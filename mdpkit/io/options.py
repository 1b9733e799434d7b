"""How the user asks for a file to be read. `read` documents each option."""

from dataclasses import dataclass, field
from typing import Any

from mdpkit.errors import InputError


@dataclass(frozen=True)
class ReadOptions:
    format: str | None = None
    metric: str | None = None
    scale: str | None = None
    id: str | None = None
    columns: list[str] = field(default_factory=list)
    ignore: list[str] = field(default_factory=list)
    scores: str | None = None
    header: bool | None = None
    include: list[Any] = field(default_factory=list)
    exclude: list[Any] = field(default_factory=list)

    def __post_init__(self) -> None:
        if self.columns and self.ignore:
            raise InputError("give either the columns to use or those to ignore, not both")

    def given(self) -> dict[str, Any]:
        """The options that were given, as keywords for `read`."""
        defaults = vars(ReadOptions())
        return {name: value for name, value in vars(self).items() if value != defaults[name]}

    @property
    def describes_file(self) -> bool:
        return bool(self.given().keys() - {"include", "exclude"})

    @property
    def named_columns(self) -> list[str]:
        given = (self.id, self.scores, *self.columns, *self.ignore)
        return [str(column) for column in given if column is not None]

    @property
    def metric_or_default(self) -> str:
        return self.metric or "euclidean"

    @property
    def implies_points(self) -> bool:
        return bool(self.metric or self.scale or self.columns)

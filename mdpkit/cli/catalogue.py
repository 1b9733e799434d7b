"""`mdpkit list`."""

from typing import Annotated

import typer

from mdpkit.cli.output import print_table


def command(
    set_name: Annotated[
        str | None,
        typer.Argument(metavar="[SET]", help="List this set's instances, such as MDG-a."),
    ] = None,
) -> None:
    """List MDPLIB's sets, or one set's instances with their reference values."""
    from mdpkit.mdplib import catalogue

    stored = catalogue.stored_files()

    def origin(entry: catalogue.Entry) -> str:
        return "generated" if entry.generated else "file" if entry.name in stored else "missing"

    if set_name is not None:
        names = catalogue.names(set_name)
        rows = [
            (entry.short_name, entry.n, m, f"{value:.12g}", status, source, origin(entry))
            for entry in catalogue.entries()
            if entry.name in names
            for m, (value, status, source) in entry.values.items()
        ]
        print_table(["instance", "n", "m", "value", "status", "source", "data"], rows)
        return

    def overview(name: str) -> tuple:
        members = [entry for entry in catalogue.entries() if entry.set == name]
        sizes = sorted({entry.n for entry in members})
        found = sum(entry.name in stored for entry in members)
        data = "generated" if members[0].generated else f"{found} found under $MDPKIT_DATA"
        return name, len(members), " to ".join(map(str, sorted({sizes[0], sizes[-1]}))), f" {data}"

    print_table(["set", "instances", "n", " data"], map(overview, catalogue.set_names()))
    typer.echo(f"\nThe sets that are not generated are at {catalogue.HOME_PAGE}")

"""What users may rely on is documented, and changes only on purpose."""

import inspect
import re
from functools import cached_property
from importlib import import_module
from pathlib import Path

import typer

import mdpkit
from mdpkit.cli import app

RECORD = Path(__file__).parent / "samples" / "public.txt"
BUILT_BY_MDPKIT = {"Problem", "Progress", "Reference", "Result", "Run"}


def public_objects():
    for package in ["mdpkit", *(f"mdpkit.{name}" for name in mdpkit._PACKAGES)]:
        module = import_module(package)
        for name in module.__all__:
            thing = getattr(module, name)
            yield f"{package}.{name}", thing
            for owner in getattr(thing, "__mro__", ()):
                if owner.__module__.startswith("mdpkit"):
                    for member, value in vars(owner).items():
                        is_code = inspect.isroutine(value) or isinstance(value, property)
                        if is_code and not member.startswith("_"):
                            yield f"{package}.{name}.{member}", getattr(thing, member)


def description(name, thing):
    if isinstance(thing, property | cached_property):
        return name
    if name.rpartition(".")[2] in BUILT_BY_MDPKIT:
        fields = [field for field in inspect.get_annotations(thing) if not field.startswith("_")]
        return f"{name}: {', '.join(fields)}".removesuffix(": ")
    if inspect.isclass(thing) and (issubclass(thing, Exception) or thing is mdpkit.Solver):
        return name
    parameters = inspect.signature(thing).parameters.values()
    return f"{name}{inspect.Signature([p.replace(annotation=p.empty) for p in parameters])}"


def commands():
    for name, command in typer.main.get_command(app).commands.items():
        flags = (flag for option in command.params for flag in option.opts + option.secondary_opts)
        yield f"mdpkit {name} {' '.join(flags)}"


def interface():
    return [*(description(*named) for named in public_objects()), *commands()]


def test_every_public_name_has_a_docstring():
    def is_missing(text, name):  # A dataclass without one is given its signature.
        return not text or text.startswith(f"{name.rpartition('.')[2]}(")

    missing = [name for name, thing in public_objects() if is_missing(thing.__doc__, name)]
    # The Solver protocol documents every solver's method.
    assert [name for name in missing if not re.fullmatch(r".*\.[A-Z]\w+\.solve", name)] == []


def test_the_interface_is_the_recorded_one():
    assert interface() == RECORD.read_text(encoding="utf-8").splitlines()

"""The docs' examples, as commands to run."""

import re
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path


def examples(page: Path) -> Iterator[tuple[str, list[str]]]:
    """Each program or mdpkit command, after the heading that it stands under. It expects the folder
    `instances` in the current one."""
    for section in page.read_text(encoding="utf-8").split("\n## "):
        heading = section.partition("\n")[0]
        for language, code in re.findall(r"```(python|bash)\n(.*?)```", section, re.DOTALL):
            if language == "python":
                yield heading, [sys.executable, "-c", code]
            for line in re.findall(r"^mdpkit .*", code.replace("\\\n", ""), re.MULTILINE):
                yield heading, [sys.executable, "-m", *shlex.split(line)]

"""Every example runs, also those of released docs, and every link leads somewhere."""

import re
import shlex
import shutil
import subprocess
from glob import glob
from pathlib import Path
from unittest.mock import patch

import pytest

from mdpkit.cli import main
from mdpkit.model.objectives import OBJECTIVES
from mdpkit.solvers.dispatch import ALGORITHMS

ROOT = Path(__file__).parents[1]
RELEASES = {"0.1.0": "97d2d5b", "0.2.0": "91c0845"}


def pages(root, *more):
    patterns = ["README.md", "docs/*.md", "[ei]*/README.md", "models/*.md", *more]
    return [page for pattern in patterns for page in sorted(root.glob(pattern))]


def name(page):
    return str(page.relative_to(ROOT))


@patch.dict(OBJECTIVES)  # An example registers one.
@patch.dict(ALGORITHMS)
def run_examples(page, root, folder, monkeypatch):
    shutil.copytree(root / "instances", folder / "instances")
    monkeypatch.chdir(folder)
    text = page.read_text(encoding="utf-8")
    for language, code in re.findall(r"```(python|bash)\n(.*?)```", text, re.DOTALL):
        if language == "python":
            exec(code, {"__name__": "example"})
        for line in re.findall(r"^mdpkit (.*)", code.replace("\\\n", ""), re.MULTILINE):
            with pytest.raises(SystemExit) as stop:
                main([path for word in shlex.split(line) for path in sorted(glob(word)) or [word]])
            assert stop.value.code == 0, line


@pytest.mark.parametrize("page", pages(ROOT), ids=name)
def test_examples(page, tmp_path, monkeypatch):
    run_examples(page, ROOT, tmp_path, monkeypatch)


@pytest.mark.parametrize("release", RELEASES)
def test_the_examples_of_a_release(release, tmp_path, monkeypatch, thorough):
    if not thorough:
        pytest.skip("runs under --thorough")
    command = ["git", "archive", "--output", tmp_path / "release.zip", RELEASES[release]]
    if subprocess.run(command, cwd=ROOT).returncode:
        pytest.skip("needs the project's history")
    shutil.unpack_archive(tmp_path / "release.zip", root := tmp_path / "release")
    for number, page in enumerate(pages(root)):
        run_examples(page, root, tmp_path / str(number), monkeypatch)


@pytest.mark.parametrize("page", pages(ROOT, "CHANGELOG.md", "experiments/results/*.md"), ids=name)
def test_links(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
            assert anchor in anchors, f"{file}#{anchor}"

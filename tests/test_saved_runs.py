"""A study's saved runs stand only for the code that made them."""

import shutil
import subprocess

import pytest

from experiments import saved_runs


@pytest.mark.skipif(shutil.which("git") is None, reason="needs git")
def test_a_run_of_other_code_is_made_again(tmp_path, monkeypatch):
    def git(*words):
        author = [
            "-c",
            "user.name=a",
            "-c",
            "user.email=a@example.org",
            "-c",
            "commit.gpgsign=false",
        ]
        subprocess.run(["git", *author, *words], cwd=tmp_path, check=True, capture_output=True)

    def made_by(name, text, *, commit):
        """After a change to a file, the change at which the saved run was made."""
        (tmp_path / name).write_text(text)
        if commit:
            git("add", name)
            git("commit", "-m", text)
        folders.add(saved_runs.campaign_folder("study"))
        return saved_runs.saved("study", [{"made": text}])["made"].item()

    monkeypatch.setattr(saved_runs, "ROOT", tmp_path)
    monkeypatch.setattr(saved_runs, "RUNS", tmp_path)
    monkeypatch.setattr(saved_runs, "origin", saved_runs.origin.__wrapped__)
    folders = set()
    (tmp_path / "study.csv").write_text("made\nby unknown code\n")
    (tmp_path / "mdpkit").mkdir()
    git("init")
    assert made_by("mdpkit/code.py", "first", commit=True) == "first"
    assert made_by("notes.md", "no code", commit=True) == "first"
    assert made_by("mdpkit/code.py", "second", commit=False) == "second"
    assert made_by("mdpkit/code.py", "third", commit=True) == "third"
    machine = saved_runs.environment()
    machine["machine"] = machine["machine"] | {"processor": "another"}
    monkeypatch.setattr(saved_runs, "environment", lambda: machine)
    assert made_by("notes.md", "elsewhere", commit=True) == "elsewhere"
    assert len(folders) == 4

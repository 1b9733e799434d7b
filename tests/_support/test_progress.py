"""Long work shows a bar to a person who is watching, and to nobody else."""

import io
import logging
import sys
import threading
from types import SimpleNamespace

import numpy as np
import pytest

from mdpkit._support import progress
from mdpkit.selection import MaxDivSelec


class Terminal(io.StringIO):
    def __init__(self):
        super().__init__()
        self.has_bar = threading.Event()

    def isatty(self):
        return True

    def write(self, text):
        if "1/2" in text:
            self.has_bar.set()
        return super().write(text)


def work_until(event):
    with progress.shown("starting"):
        for step in progress.with_progress("<b>rows", range(2), 2):
            if step == 1:
                assert event.wait(30)


def test_a_terminal_shows_the_stage_during_a_long_step(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(progress, "_DELAY_SECONDS", 0)
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    work_until(terminal.has_bar)
    assert "<b>rows" in terminal.getvalue()


def test_a_notebook_shows_it_as_text_and_then_clears_it(monkeypatch):
    screen = Terminal()
    updates = []
    place = SimpleNamespace(update=lambda html: (updates.append(html), screen.write(html)))
    display = SimpleNamespace(HTML=str, display=lambda *_, **__: place)
    monkeypatch.setitem(sys.modules, "ipykernel", SimpleNamespace())
    monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace(get_ipython=object))
    monkeypatch.setitem(sys.modules, "IPython.display", display)
    monkeypatch.setattr(progress, "_DELAY_SECONDS", 0)
    work_until(screen.has_bar)
    assert '&lt;b&gt;rows <progress value="1" max="2">' in screen.getvalue()
    assert updates[-1] == ""


@pytest.mark.parametrize(("stream", "level"), [(io.StringIO, "WARNING"), (Terminal, "ERROR")])
def test_a_file_and_a_silenced_logger_get_nothing(stream, level, monkeypatch, caplog):
    monkeypatch.setattr(sys, "stderr", stream())
    with caplog.at_level(getattr(logging, level), "mdpkit"), progress.shown("starting") as listener:
        assert listener is progress.ignore


def test_a_selector_reports_each_class():
    reports = []
    with progress.reporting_to(lambda *report: reports.append(report)):
        MaxDivSelec(solver="greedy").fit(np.arange(16.0)[:, None], np.arange(16) % 2)
    assert reports == [("solving classes", done, 2) for done in range(3)]

"""Starting workers and drawing figures are most of these tests' cost."""

import pytest

from mdpkit.benchmark.execution import runner
from mdpkit.benchmark.reporting import writing


@pytest.fixture(autouse=True, scope="module")
def lasting_workers(request):
    """Let a file's campaigns share their workers. With --thorough, each starts its own."""
    with pytest.MonkeyPatch.context() as patch:
        if not request.config.getoption("--thorough"):
            patch.setattr(runner, "end_idle_workers", lambda: None)
        yield
    runner.end_idle_workers()


@pytest.fixture
def unsaved_figures(monkeypatch, thorough):
    """For a test of a report's text and tables."""
    if not thorough:
        monkeypatch.setattr(writing, "_save", lambda picture, out: "")


@pytest.fixture
def only_if_thorough(thorough):
    if not thorough:
        pytest.skip("slow; run with --thorough")

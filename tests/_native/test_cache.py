"""The kernels' cache follows upgrades, and survives damage."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import mdpkit
from mdpkit._native import cache
from mdpkit._native.jit import kernel

HELPER = "from mdpkit._native.jit import kernel\n@kernel\ndef helper():\n    return {}\n"
CALLER = """from mdpkit._native.jit import kernel
from mdpkit.helping import helper
@kernel
def caller():
    return helper()
"""
PROGRAM = """
import logging, sys
logging.basicConfig(stream=sys.stdout, format="%(message).9s")
logging.getLogger("mdpkit").setLevel(logging.INFO)
from mdpkit.calling import caller
print(caller())
"""


def test_a_change_in_a_helpers_file_is_compiled(tmp_path, monkeypatch):
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    package = tmp_path / "mdpkit"
    shutil.copytree(Path(mdpkit.__file__).parent, package, ignore=lambda *_: ["__pycache__"])
    (package / "calling.py").write_text(CALLER)

    def output(helper_gives):
        (package / "helping.py").write_text(HELPER.format(helper_gives))
        command = [sys.executable, "-c", PROGRAM]
        return subprocess.check_output(command, cwd=tmp_path, text=True).split()

    assert output(1) == ["Compiling", "Compiling", "1"]
    assert output(1) == ["1"]
    assert output(22) == ["Compiling", "Compiling", "22"]


def test_an_upgrade_on_a_full_disk_does_not_run_the_old_kernel(folder, monkeypatch):
    def refuse(*_):
        raise OSError

    kernel(three)()
    monkeypatch.setattr(cache, "_source_digest", lambda path: "of the upgraded source")
    with monkeypatch.context() as full_disk:
        full_disk.setattr("numba.core.caching.IndexDataCacheFile._save_data", refuse)
        kernel(three)()
    upgraded = kernel(three)
    assert (upgraded(), len(upgraded.stats.cache_hits)) == (3, 0)
    assert len(list(folder.rglob("*.nbc"))) == 1


def three():
    return 3


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    return tmp_path


@pytest.mark.parametrize("damaged", ["*.nbi", "*.nbc"])
def test_an_empty_cache_file_is_replaced(folder, damaged):
    kernel(three)()
    (path,) = folder.rglob(damaged)
    path.write_bytes(b"")
    assert kernel(three)() == 3
    again = kernel(three)
    assert (again(), len(again.stats.cache_hits)) == (3, 1)


@pytest.mark.parametrize("failing", ["IndexDataCacheFile.save", "_CacheLocator.ensure_cache_path"])
def test_a_cache_that_cannot_be_written_is_reported(folder, failing, monkeypatch, caplog):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(f"numba.core.caching.{failing}", refuse)
    with caplog.at_level("INFO", cache._LOG.name):
        assert kernel(three)() == 3
    assert "NUMBA_CACHE_DIR" in caplog.text

"""The kernels' cache follows upgrades and moves, survives damage, and is filled by helpers."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import joblib
import pytest

import mdpkit
from mdpkit._native import cache, compilation
from mdpkit._native.jit import kernel

ROOT = Path(mdpkit.__file__).parents[1]
INNER = "from mdpkit._native.jit import kernel\n@kernel\ndef inner():\n    return {}\n"
CALLER = """from mdpkit._native.jit import kernel
from mdpkit.inner import inner
@kernel
def caller():
    return inner()
"""


def python(program, folder, kernels):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(kernels), "PYTHONDONTWRITEBYTECODE": "1"}
    command = [sys.executable, *program]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def compiled_in(folder):
    return sorted(path.name for path in folder.glob("mdpkit/*") if path.suffix != ".lock")


def test_environments_share_the_code_of_equal_sources_only(tmp_path):
    def installed_and_run(name, inner_gives):
        package = tmp_path / name / "mdpkit"
        shutil.copytree(ROOT / "mdpkit", package, ignore=lambda *_: ["__pycache__"])
        (package / "calling.py").write_text(CALLER)
        (package / "inner.py").write_text(INNER.format(inner_gives))
        program = "from mdpkit.calling import *; print(caller(), inner())"
        done = python(["-c", program], package.parent, tmp_path)
        return done.stdout.strip(), done.stderr.count("is compiling")

    assert installed_and_run("first", 1) == ("1 1", 1)
    assert installed_and_run("upgraded", 22) == ("22 22", 1)
    assert installed_and_run("like the first", 1) == ("1 1", 0)


def three():
    return 3


@kernel
def doubled(number):
    return 2 * number


def twice_doubled(number):
    return doubled(number) + doubled(1) + doubled(2.5)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    compilation.tell_once.cache_clear()
    return tmp_path


def test_only_a_call_from_python_makes_machine_code(folder):
    assert kernel(twice_doubled)(10) == 27
    assert [name.split("-")[0] for name in compiled_in(folder)] == ["twice_doubled"]
    assert len(doubled._translations) == 2  # For integers, constant or not, and for floats.
    assert doubled(4) == 8


def test_another_processor_compiles_its_own(folder, monkeypatch):
    first = kernel(three)
    first()
    monkeypatch.setattr(type(first.targetctx.codegen()), "magic_tuple", lambda _: "another")
    kernel(three)()
    assert len(compiled_in(folder)) == 2


@pytest.mark.parametrize(
    "damage",
    [lambda code: b"", lambda code: code[:-9], lambda code: code[:900] + b"?!" + code[902:]],
    ids=["empty", "cut short", "overwritten"],
)
def test_a_damaged_file_is_replaced(folder, damage):
    kernel(three)()
    (name,) = compiled_in(folder)
    path = cache.cache_folder() / name
    path.write_bytes(damage(path.read_bytes()))
    for hits in (0, 1):
        again = kernel(three)
        assert (again(), len(again.stats.cache_hits)) == (3, hits)


def test_a_cache_that_cannot_be_written_is_reported_once(folder, caplog):
    (folder / "mdpkit").touch()
    assert (kernel(three)(), kernel(three)()) == (3, 3)
    assert caplog.text.count("NUMBA_CACHE_DIR") == 1


HELPED = """
import sys, time
from mdpkit._native import cache, helpers
from mdpkit._native.random_streams import random_bits
from mdpkit.solvers.maxsum.annealing import bifurcation
import numpy as np

helpers.compile_ahead(bifurcation.rehearse)
random_bits(np.zeros(1, np.uint64))
for _ in range(1200 if helpers._helpers else 0):
    if not any(cache.cache_folder().glob("_advance*")):
        time.sleep(0.05)
bifurcation.rehearse()
print(len(helpers._helpers), len(bifurcation._advance.stats.cache_hits))
"""


@pytest.mark.skipif(joblib.cpu_count() < 2, reason="it needs a spare core")
def test_a_helper_compiles_ahead_and_only_while_the_cache_lacks_something(tmp_path):
    outputs = [python(["-c", HELPED], ROOT, tmp_path).stdout.split() for _ in range(2)]
    assert outputs == [["1", "1"], ["0", "1"]]


def test_after_the_compile_command_no_example_compiles(tmp_path, thorough):
    if not thorough:
        pytest.skip("it compiles everything")
    assert python(["-m", "mdpkit", "compile"], ROOT, tmp_path).returncode == 0
    before = compiled_in(tmp_path)
    demo = ["-m", "mdpkit", "solve", "MDG-a_21", "--target", "best-known"]
    for program in (demo, ["-m", "pytest", "tests/test_docs.py", "mdpkit"]):
        assert python(program, ROOT, tmp_path).returncode == 0
    assert compiled_in(tmp_path) == before

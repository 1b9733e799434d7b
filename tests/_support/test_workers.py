"""A worker must not outlive a parent that is killed."""

import ctypes
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

PARENT = """
from mdpkit import workers
with workers.borrowed("tests.test_workers", 1) as worker:
    for _, pid in worker.run("hold_the_interpreter", (), lambda: None):
        print(pid, flush=True)
"""


def hold_the_interpreter(emit):
    sleep = ctypes.PyDLL(None).sleep
    emit("pid", os.getpid())
    sleep(120)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can end it from outside")
def test_a_worker_in_native_code_ends_with_its_parent():
    command, root = [sys.executable, "-c", PARENT], Path(__file__).parents[1]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=root) as parent:
        worker = psutil.Process(int(parent.stdout.readline()))
        time.sleep(0.2)
        parent.kill()
    deadline = time.monotonic() + 30
    with suppress(psutil.NoSuchProcess):
        while worker.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.05)

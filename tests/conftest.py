import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")
# A shell's background job ignores Ctrl-C, and so would the processes that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_addoption(parser):
    parser.addoption("--thorough", action="store_true", help="run the long versions of the checks")


@pytest.fixture(scope="package")
def thorough(request):
    return request.config.getoption("--thorough")


@pytest.fixture(scope="package")
def shared():
    """The folder of real data, which the project may not redistribute."""
    folder = Path(os.environ.get("MDPKIT_TEST_DATA", Path(__file__).parents[2] / "shared"))
    if not (folder / "mdplib").is_dir():
        pytest.skip(f"no real data at {folder}; set MDPKIT_TEST_DATA")
    return folder

import numpy  # noqa: F401  It brings the BLAS.
from threadpoolctl import threadpool_info, threadpool_limits

from mdpkit._support.threads import blas_threads


def settings():
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


def test_overlapping_limits_leave_nothing_behind():
    with threadpool_limits(2, "blas"):
        before = settings()
        first = blas_threads(1)
        second = blas_threads(1)
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert settings() == {1}
        second.__exit__(None, None, None)
        assert settings() == before

"""Concurrent fits, and the BLAS thread limit that they share."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from vrmfuzzy import AutoVicinalSVR
from vrmfuzzy._utils.blas import limit_blas_threads


def get_blas_thread_counts():
    return {info["num_threads"] for info in threadpool_info() if info["user_api"] == "blas"}


@pytest.fixture
def default_thread_counts():
    with limit_blas_threads():  # This must restore the thread counts.
        pass
    if get_blas_thread_counts() == {1}:
        pytest.skip("BLAS is already single-threaded")
    return get_blas_thread_counts()


def test_concurrent_fits_match_serial_fit():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 6))
    y = X[:, 0] ** 2 + 0.1 * rng.normal(size=200)
    expected = AutoVicinalSVR().fit(X, y).predict(X)
    with ThreadPoolExecutor(2) as pool:
        for y_pred in pool.map(lambda _: AutoVicinalSVR().fit(X, y).predict(X), range(3)):
            np.testing.assert_array_equal(y_pred, expected)


def test_blas_limit_persists_until_last_block_exits(default_thread_counts):
    entered, first_exited = Event(), Event()

    def run_second_block():
        with limit_blas_threads():
            entered.set()
            first_exited.wait(60)
            return get_blas_thread_counts()

    with ThreadPoolExecutor(1) as pool:
        with limit_blas_threads():
            future = pool.submit(run_second_block)
            entered.wait(60)
        first_exited.set()
        assert future.result() == {1}
        assert get_blas_thread_counts() == default_thread_counts


def test_other_threads_can_set_blas_limits_afterward(default_thread_counts):
    def get_limited_counts():
        with threadpool_limits(1):
            return get_blas_thread_counts()

    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(get_limited_counts).result() == {1}

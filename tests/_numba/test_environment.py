"""Corrupt numba caches, NUMBA_DISABLE_JIT, and SIGINT during a fit."""

import errno
import os
import signal
import subprocess
import sys
import threading

import numba
import numpy as np
import osqp
import pytest
from numba.core.caching import IndexDataCacheFile

from vrmfuzzy import VicinalSVC
from vrmfuzzy._numba.jit import compile_nogil


@pytest.fixture
def make_loop(tmp_path, monkeypatch):
    """Return a factory that compiles a loop as a new process would, with `tmp_path` as the cache."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))

    def compile_loop():
        def double_value(x):
            return 2 * x

        return compile_nogil(double_value)

    return compile_loop


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("kept_fraction", [0, 0.5])
def test_truncated_cache_file_is_recompiled_and_replaced(make_loop, tmp_path, suffix, kept_fraction):
    assert make_loop()(2) == 4
    (path,) = tmp_path.rglob(f"*.{suffix}")
    os.truncate(path, int(kept_fraction * path.stat().st_size))
    assert make_loop()(3) == 6
    loop = make_loop()
    assert (loop(4), loop.stats.cache_hits.total()) == (8, 1)


def test_cache_write_failure_is_ignored(make_loop, monkeypatch):
    def raise_disk_full(*args):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(IndexDataCacheFile, "_open_for_write", raise_disk_full)
    assert make_loop()(2) == 4


def test_disabled_jit_exits_with_one_line_error(tmp_path):
    (tmp_path / "a.yaml").write_text("dataset: {name: sparse14}\nmodel: {C: 1}")
    command = [sys.executable, "-m", "vrmfuzzy", "run", tmp_path / "a.yaml", "--out", tmp_path]
    process = subprocess.run(
        command, env=os.environ | {"NUMBA_DISABLE_JIT": "1"}, capture_output=True, text=True
    )
    assert (process.returncode, process.stderr.count("\n")) == (2, 1)
    assert "Unset NUMBA_DISABLE_JIT" in process.stderr


@pytest.fixture
def interrupted_fit(monkeypatch):
    """Yield a fit function whose first OSQP solve cannot converge, and receives SIGINT while it runs."""
    original_solve = osqp.OSQP.solve

    def solve_until_interrupted(solver, *args, **kwargs):
        monkeypatch.setattr(osqp.OSQP, "solve", original_solve)
        solver.update_settings(max_iter=2**30, check_termination=0)
        timer = threading.Timer(0.3, signal.raise_signal, [signal.SIGINT])
        timer.start()
        return original_solve(solver, *args, **kwargs)

    monkeypatch.setattr(osqp.OSQP, "solve", solve_until_interrupted)
    X = np.random.default_rng(0).random((30, 2))
    previous_handler = signal.getsignal(signal.SIGINT)
    yield lambda: VicinalSVC(solver="osqp").fit(X, X[:, 0] > 0.5)
    signal.signal(signal.SIGINT, previous_handler)


def test_sigint_in_osqp_raises_keyboard_interrupt(interrupted_fit):
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        interrupted_fit()


def test_custom_sigint_handler_is_called_and_fit_converges(interrupted_fit):
    received = []
    signal.signal(signal.SIGINT, lambda number, frame: received.append(number))
    model = interrupted_fit()
    assert (received, model.residual_ <= model.tol) == ([signal.SIGINT], True)

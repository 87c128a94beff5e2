"""Parallel, distributed and resumed studies give the same results as a serial run."""

import asyncio
import json
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import dask
import pytest
from distributed import LocalCluster, Worker

from vrmfuzzy._utils import progress
from vrmfuzzy.exceptions import FitError
from vrmfuzzy.experiments import runner
from vrmfuzzy.experiments.config.loading import load_configs
from vrmfuzzy.experiments.running import trials
from vrmfuzzy.experiments.running.dispatch import WorkerOptions

STUDY = """
repeats: 60
dataset: {name: table, path: t.csv, target: y, train_rows: 20}
models: {plain: {estimator: "mine:Plain"}, custom: {radius: "mine:compute_radii", C: [1, 10]}}
"""
PLUGIN = """
from vrmfuzzy import VicinalSVR

def compute_radii(X, y):
    return abs(X - X.mean(axis=0)) / 4

class Plain(VicinalSVR):
    def predict(self, X):
        return super().predict(X).clip(0, 2)
"""
RUN_ARGS = "run", "trial.yaml", "--plugin", "mine.py"
# The CLI, paused at the tenth draw, so that a signal always arrives during the study.
PAUSING_CLI = """
import time
from vrmfuzzy._utils import progress
from vrmfuzzy.cli.app import main

def pause_study(stage, done, total):
    if stage == "trial" and done in (9, 10):
        print(done, flush=True)
        time.sleep(0.3 if done == 9 else 600)

assert callable(progress.report_progress)
progress.report_progress = pause_study
main()
"""
LOCAL_OPTIONS = {
    "host": "127.0.0.1",
    "dashboard_address": None,
    "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
}
# A scheduler and a worker that cannot import the package. A line of input stops the worker.
CLUSTER_WITHOUT_PACKAGE = f"""
import sys
from distributed import LocalCluster

sys.modules["vrmfuzzy"] = None
cluster = LocalCluster(n_workers=1, threads_per_worker=2, processes=False, protocol="tcp", **{LOCAL_OPTIONS})
print(cluster.scheduler_address, flush=True)
input()
cluster.sync(cluster.workers[0].close)
print("no worker", flush=True)
input()
"""


@pytest.fixture
def serial_outputs(run_vrm, write_file, read_outputs):
    write_file(
        "a,b,y\n"
        + "".join(f"{n * 0.37 % 1},{n * 0.61 % 1},{n * 0.37 % 1 + n * 0.61 % 1}\n" for n in range(40)),
        "t.csv",
    )
    write_file(STUDY)
    write_file(PLUGIN, "mine.py")
    assert run_vrm(*RUN_ARGS, "--jobs", 1, "--out", "serial").status == 0
    return read_outputs("serial/trial")


@pytest.mark.skipif(os.name != "posix", reason="signals a process group")
@pytest.mark.parametrize(("signal_name", "jobs"), [("SIGKILL", "1"), ("SIGINT", "2")])
def test_interrupted_study_resumes(run_vrm, serial_outputs, read_outputs, signal_name, jobs):
    command = [sys.executable, "-c", PAUSING_CLI, *RUN_ARGS, "--jobs", jobs]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, start_new_session=True, **pipes) as process:
        try:
            assert [process.stdout.readline() for _ in range(2)] == ["9\n", "10\n"]
            assert "Another run" in run_vrm(*RUN_ARGS).err
            os.killpg(process.pid, getattr(signal, signal_name))
            assert "Traceback" not in process.communicate(timeout=60)[1]
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    assert run_vrm(*RUN_ARGS, "--jobs", 1).status == 0
    assert json.loads(Path("results/trial/run.json").read_text())["reused_trials"] == 20
    assert read_outputs() == serial_outputs


def test_dask_needs_no_shared_files_and_survives_killed_worker(
    run_vrm, serial_outputs, read_outputs, tmp_path, monkeypatch
):
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")  # The workers start here, and can find neither t.csv nor mine.py.
    with LocalCluster(n_workers=2, threads_per_worker=1, **LOCAL_OPTIONS) as cluster:
        monkeypatch.chdir(tmp_path)
        assert run_vrm(*RUN_ARGS, "--scheduler", cluster.scheduler_address).status == 0
        assert read_outputs() == serial_outputs

        worker_pid = cluster.workers[0].pid

        def kill_worker(stage, done, total):
            if stage == "trial" and done == 5:
                os.kill(worker_pid, signal.SIGKILL)
                time.sleep(0.1)

        with progress.use_callback(kill_worker):
            (config,) = load_configs([Path("trial.yaml")], (), [Path("mine.py")])
            runner.run_experiment(config, Path("killed"), WorkerOptions(scheduler=cluster.scheduler_address))
        assert cluster.workers[0].pid != worker_pid
    assert read_outputs("killed/trial") == serial_outputs


@pytest.mark.skipif(os.name != "posix", reason="signals a process group")
@pytest.mark.parametrize("signal_name", ["SIGKILL", "SIGTERM"])
def test_workers_exit_with_parent_process(serial_outputs, signal_name):
    command = [sys.executable, "-c", PAUSING_CLI, *RUN_ARGS, "--jobs", "2"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, start_new_session=True, **pipes) as process:
        try:
            assert process.stdout.readline() == "9\n"
            process.send_signal(getattr(signal, signal_name))
            # The pipes close only when every process that inherited them has ended.
            assert "Traceback" not in process.communicate(timeout=30)[1]
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@pytest.fixture
def in_process_cluster():
    """A cluster within this process, so that monkeypatches also apply to its worker."""
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "2s"}),  # Closing waits for a lost scheduler.
        LocalCluster(
            n_workers=1, threads_per_worker=1, processes=False, protocol="tcp", **LOCAL_OPTIONS
        ) as cluster,
    ):
        yield cluster


def test_single_thread_cluster_runs_every_trial(
    run_vrm, serial_outputs, read_outputs, in_process_cluster, monkeypatch
):
    threads, original = [], trials.tune_and_fit

    def record_thread(*arguments):
        threads.append(threading.current_thread())
        return original(*arguments)

    monkeypatch.setattr(trials, "tune_and_fit", record_thread)
    assert run_vrm(*RUN_ARGS, "--scheduler", in_process_cluster.scheduler_address).status == 0
    assert (len(threads), threading.main_thread() in threads) == (120, False)
    assert read_outputs() == serial_outputs


def test_task_error_aborts_run_and_rerun_resumes(
    run_vrm, serial_outputs, read_outputs, in_process_cluster, monkeypatch
):
    original = trials.make_draw_rng

    def make_rng_or_fail(seed, draw):
        if draw == 50:
            raise RuntimeError("injected failure")
        return original(seed, draw)

    command = *RUN_ARGS, "--scheduler", in_process_cluster.scheduler_address
    with monkeypatch.context() as patch:
        patch.setattr(trials, "make_draw_rng", make_rng_or_fail)
        failed = run_vrm(*command)
    assert (failed.status, "could not finish: RuntimeError: injected failure" in failed.err) == (1, True)
    assert "Resumed" in run_vrm(*command).err
    assert read_outputs() == serial_outputs


def test_worker_with_different_version_is_rejected(run_vrm, serial_outputs, in_process_cluster, monkeypatch):
    monkeypatch.setattr(
        "vrmfuzzy.experiments.running.cluster.compute_source_hash", lambda: threading.current_thread().name
    )
    failed = run_vrm(*RUN_ARGS, "--scheduler", in_process_cluster.scheduler_address)
    assert (failed.status, "same version" in failed.err) == (1, True)


@pytest.mark.parametrize(("component", "message"), [("worker", "no worker"), ("scheduler", "was lost")])
def test_lost_worker_or_scheduler_aborts_run(
    serial_outputs, in_process_cluster, monkeypatch, component, message
):
    monkeypatch.setattr("vrmfuzzy.experiments.running.cluster._WORKER_TIMEOUT", 0)
    monkeypatch.setattr("vrmfuzzy.experiments.running.cluster._CONNECT_TIMEOUT", 2)

    def close_component(stage, done, total):
        if stage == "trial" and done == 1:
            in_process_cluster.sync(
                (
                    in_process_cluster.workers[0] if component == "worker" else in_process_cluster.scheduler
                ).close
            )

    (config,) = load_configs([Path("trial.yaml")], (), [Path("mine.py")])
    with progress.use_callback(close_component), pytest.raises(FitError, match=message):
        runner.run_experiment(
            config, Path("results"), WorkerOptions(scheduler=in_process_cluster.scheduler_address)
        )


def test_package_is_required_on_workers_but_not_on_scheduler(run_vrm, serial_outputs, read_outputs):
    command = [sys.executable, "-c", CLUSTER_WITHOUT_PACKAGE]
    with subprocess.Popen(command, text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            address = process.stdout.readline().strip()
            failed = run_vrm(*RUN_ARGS, "--scheduler", address)
            assert (failed.status, len(failed.err.split("Error: ")[1].splitlines())) == (1, 1)
            assert "Install the same version of vrmfuzzy" in failed.err

            print(file=process.stdin, flush=True)
            assert process.stdout.readline() == "no worker\n"

            async def run_with_local_worker():
                async with Worker(address, nthreads=2, host="127.0.0.1", dashboard_address="127.0.0.1:0"):
                    return await asyncio.to_thread(run_vrm, *RUN_ARGS, "--scheduler", address)

            assert asyncio.run(run_with_local_worker()).status == 0
        finally:
            process.kill()
    assert read_outputs() == serial_outputs

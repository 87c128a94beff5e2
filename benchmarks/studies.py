"""The experiment runner's start-up time, overhead over a plain loop, and scaling with cores and trials.

Run `python -m benchmarks.studies` on an idle machine. It takes about four minutes.
"""

import argparse
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.timing import VRM_COMMAND, ProcessUsage, measure_process, select_by_mode

FIGURE_1_CONFIG = Path(__file__).parents[1] / "configs" / "fig1.yaml"
IMPORT_COMMAND = [sys.executable, "-c", "import sklearn.svm, cvxpy, matplotlib.pyplot"]

# These are the smallest fits of any config, so the runner's relative overhead is largest.
STUDY_CONFIG = """
repeats: {n_draws}
dataset: {{name: sparse14}}
model: {{sigma2: 0.0018, C: radius_margin, tol: 1e-7, rho: 0.5}}
models: {{plain SVM: {{radius: none}}, VRM: {{radius: nearest}}, fuzzy VRM: {{radius: fuzzy_knn}}}}
"""
PLAIN_LOOP_CODE = """
import numpy as np
from threadpoolctl import threadpool_limits
from vrmfuzzy import VicinalSVC

def compute_labels(X):
    return (X[:, 1] > 0.5 + 0.2 * np.sin(2 * np.pi * X[:, 0])).astype(int)

threadpool_limits(1)
X_test = (np.indices((100, 100)).reshape(2, -1).T + 0.5).copy() / 100
y_test, errors = compute_labels(X_test), []
for draw in range({n_draws}):
    pool = np.random.default_rng([0, draw]).random((200, 2))
    X = pool[np.sort(np.concatenate([np.flatnonzero(compute_labels(pool) == c)[:7] for c in (0, 1)]))]
    for radius in "none", "nearest", "fuzzy_knn":
        model = VicinalSVC(gamma=1 / 0.0036, C="radius_margin", tol=1e-7, rho=0.5, radius=radius, n_jobs=1)
        errors.append(np.mean(model.fit(X, compute_labels(X)).predict(X_test) != y_test))
"""


def measure_study(directory: str, n_draws: int, n_jobs: int) -> ProcessUsage:
    config_path = Path(directory, f"study_{n_draws}_{n_jobs}.yaml")
    config_path.write_text(STUDY_CONFIG.format(n_draws=n_draws))
    return measure_process([*VRM_COMMAND, "run", str(config_path), "--out", directory, "--jobs", str(n_jobs)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=select_by_mode(20_000, 20), help="each is three trials")
    parser.add_argument("--quick", action="store_true", help="run as a smoke test")
    n_draws = parser.parse_args().draws

    with TemporaryDirectory() as directory:
        commands = [*VRM_COMMAND, "run", str(FIGURE_1_CONFIG), "--out", directory], IMPORT_COMMAND
        rounds = [
            [measure_process(command).seconds for command in commands] for _ in range(select_by_mode(4, 1))
        ]
        # The first round is excluded, because it fills the caches.
        figure_time, import_time = map(median, zip(*rounds[-3:], strict=True))
        startup_time = min(measure_study(directory, 2, 1).seconds for _ in range(select_by_mode(3, 1)))
        small_time, small_memory = measure_study(directory, n_draws // 10, 1)
        serial_time, memory = measure_study(directory, n_draws, 1)
        parallel_time, _ = measure_study(directory, n_draws, 2)
        loop_time, _ = measure_process([sys.executable, "-c", PLAIN_LOOP_CODE.format(n_draws=n_draws)])

    rows = [
        ("figure 1, against importing scikit-learn's SVM, cvxpy and pyplot", figure_time, import_time, "s"),
        (
            f"{3 * n_draws:,} trials on one core, against a plain loop over the same fits",
            serial_time,
            loop_time,
            "s",
        ),
        ("one core, against `--jobs 2`", serial_time, parallel_time, "s"),
        (
            f"against a tenth of the trials, less {startup_time:.1f} s of start-up",
            serial_time - startup_time,
            small_time - startup_time,
            "s",
        ),
        ("peak memory, against a tenth of the trials", memory, small_memory, "MB"),
    ]
    print("| comparison | measured | baseline | ratio |\n| --- | --- | --- | --- |")
    for label, measured, baseline, unit in rows:
        print(f"| {label} | {measured:.1f} {unit} | {baseline:.1f} {unit} | {measured / baseline:.2f} |")


if __name__ == "__main__":
    main()

"""Two ways to use the standard errors of a regression target: row weights, or a wider epsilon per row."""

from itertools import product

import numpy as np
from numpy import ndarray
from scipy.stats import gmean
from sklearn.model_selection import KFold

from benchmarks import datasets, trials
from benchmarks.timing import print_header, print_row
from vrmfuzzy import AutoVicinalSVR
from vrmfuzzy.kernels.kernel import Kernel
from vrmfuzzy.preprocessing.target_weights import downweight_noisy_targets
from vrmfuzzy.solvers.dual_problem import StoppingCriteria
from vrmfuzzy.solvers.path import SVMProblem
from vrmfuzzy.targets import RegressionTarget
from vrmfuzzy.vicinities import Vicinities

TRAIN_SIZE = 100
C_GRID = 4.0 ** np.arange(-1, 5)
ERROR_SAMPLERS = {
    "sd 1 in 30% of rows, else 0.05": lambda rng: np.where(rng.random(TRAIN_SIZE) < 0.3, 1.0, 0.05),
    "log-normal sd, median 0.25": lambda rng: 0.25 * rng.lognormal(size=TRAIN_SIZE),
}


def _predict_tuned_svr(
    X: ndarray, y: ndarray, X_test: ndarray, weights: ndarray, extra_epsilon: ndarray, cv_weights: ndarray
) -> ndarray:
    """Predict with an RBF SVR that is tuned on the baselines' grid.

    Each training row has a loss weight in `weights`, an addition to epsilon in `extra_epsilon`, and a weight
    in the cross-validated squared error in `cv_weights`.
    """

    def predict_path(gamma: float, epsilon: float, train: ndarray, X_query: ndarray) -> ndarray:
        kernel, points = Kernel("rbf", "soft", gamma / X.shape[1]), Vicinities.from_points(X[train])
        target, epsilons = RegressionTarget(y[train]), epsilon + extra_epsilon[train]
        problem = SVMProblem(kernel, points, target, weights[train], epsilons, StoppingCriteria(1e-3))
        return problem.solve_path(C_GRID).compute_scores(Vicinities.from_points(X_query))[..., 0]

    grid = list(product((1 / 16, 1 / 4, 1, 4), (0.02, 0.1, 0.3)))
    losses = [
        sum(
            (predict_path(*params, train, X[test]) - y[test]) ** 2 @ cv_weights[test]
            for train, test in KFold(5).split(X)
        )
        for params in grid
    ]
    grid_index, C_index = divmod(int(np.argmin(losses)), len(C_GRID))
    return predict_path(*grid[grid_index], np.arange(len(X)), X_test)[C_index]


def _run_trial(name: str, seed: int, noise: str) -> list[float]:
    """Return the test RMSE of each method, starting with the SVR that ignores the errors."""
    split, y_test = trials.sample_split(name, TRAIN_SIZE, seed)
    X_raw = split.X[:TRAIN_SIZE]
    X, X_test = split.partition_rows((split.X - X_raw.mean(axis=0)) / X_raw.std(axis=0))
    y, y_test = ((values - split.y.mean()) / split.y.std() for values in (split.y, y_test))
    rng = np.random.default_rng(seed)
    errors = ERROR_SAMPLERS[noise](rng)
    y = y + errors * rng.normal(size=TRAIN_SIZE)
    ones, zeros = np.ones(TRAIN_SIZE), np.zeros(TRAIN_SIZE)
    weights = downweight_noisy_targets(X, RegressionTarget(y, errors), ones)
    predictions = [
        _predict_tuned_svr(X, y, X_test, ones, zeros, ones),
        _predict_tuned_svr(X, y, X_test, weights, zeros, weights),
        _predict_tuned_svr(X, y, X_test, ones, errors, weights),
        AutoVicinalSVR().fit(X, y).predict(X_test),
        AutoVicinalSVR().fit(X, y, target_error=errors).predict(X_test),
    ]
    return [trials.compute_test_error(y_test, y_pred) for y_pred in predictions]


def benchmark_target_errors() -> None:
    methods = ["row weights", "epsilon + error", "Auto, errors ignored", "Auto"]
    title = "Target errors: RMSE relative to a tuned SVR that ignores them"
    print_header(title, ["noise on the training targets", *methods])
    names = [name for name in trials.DEVELOPMENT_DATASETS if not datasets.is_classification(name)]
    seeds = range(trials.REDUCED_SPLIT_COUNT)
    for noise in ERROR_SAMPLERS:
        means = np.mean([[_run_trial(name, seed, noise) for seed in seeds] for name in names], axis=1)
        print_row([noise, *(f"{ratio:.2f}" for ratio in gmean(means[:, 1:] / means[:, :1]))])

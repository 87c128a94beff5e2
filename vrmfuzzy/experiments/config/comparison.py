"""The config that `vrm compare` builds for a table."""

import warnings
from math import ceil
from pathlib import Path

from vrmfuzzy.exceptions import TableWarning
from vrmfuzzy.experiments.config.document import ConfigDocument
from vrmfuzzy.experiments.config.loading import Config, build_config
from vrmfuzzy.experiments.datasets.sampled import TRAIN_FRACTION
from vrmfuzzy.experiments.datasets.table import dump_table_options
from vrmfuzzy.experiments.plugins import PluginRegistry
from vrmfuzzy.experiments.values import ConfigMapping
from vrmfuzzy.model_selection.dependence.mode import DependenceMode
from vrmfuzzy.model_selection.time_series import SERIES_BLOCK_COUNT
from vrmfuzzy.reporting.validation import check_target_range
from vrmfuzzy.tables.dataset import load_table
from vrmfuzzy.tables.options import ColumnOptions, ReadOptions

MAX_SPLIT_ROWS = 1_000  # Caps the test size and the default training size, as a split takes hundreds of fits.
# Factors of 4 around scikit-learn's defaults, as in a typical grid search on standardized data.
SVM_GRID = {"C": [0.25, 1, 4, 16, 64, 256], "gamma_times_d": [0.0625, 0.25, 1, 4]}
EPSILON_GRID = [0.02, 0.1, 0.3]  # In standard deviations of the target.
# The penalties range from a nearly constant model to a nearly unregularized one, which spectra need.
# Ties go to the first value listed, which is the strongest penalty, as for the SVMs.
BASELINE_MODELS: dict[str, ConfigMapping] = {
    "classification": {
        "logistic regression": {
            "estimator": "sklearn.linear_model.LogisticRegression",
            "alpha": [4.0**power for power in range(5, -7, -1)],
            "max_iter": 2_000,  # The default of 100 does not converge at a small alpha.
        },
        "majority class": {"estimator": "sklearn.dummy.DummyClassifier"},
    },
    "regression": {
        "ridge regression": {
            "estimator": "sklearn.linear_model.Ridge",
            "alpha": [4.0**power for power in range(7, -8, -1)],
        },
        "mean": {"estimator": "sklearn.dummy.DummyRegressor"},
    },
}


def build_comparison_config(
    path: Path,
    reading: ReadOptions,
    columns: ColumnOptions,
    *,
    seed: int,
    repeats: int,
    train_rows: int | None,
    balanced: bool,
    dependence: DependenceMode,
    target_range: str = "auto",
    remove_outliers: bool = True,
) -> Config:
    """Build a study that compares the vicinal models with standard ones on `repeats` splits of a table.

    `train_rows` defaults to 80% of the rows, or half of them for forecasts, up to `MAX_SPLIT_ROWS`.
    `balanced` gives all classes the same total weight. `target_range` and `remove_outliers` apply to Auto.
    """
    table = load_table(path, reading, columns)
    check_target_range(table, target_range)
    n_rows, task = len(table.target), table.target.task
    # Forecast splits differ only in their origin, so each must leave rows unused.
    fraction, block_count = (TRAIN_FRACTION, 1) if table.time_ranks is None else (0.5, SERIES_BLOCK_COUNT)
    train_rows = train_rows or max(2, min(int(fraction * n_rows), MAX_SPLIT_ROWS))
    n_test = min(ceil((n_rows - train_rows) / block_count), MAX_SPLIT_ROWS)

    dataset = dump_table_options(reading) | dump_table_options(columns) | {"task": task}
    dataset |= {"name": "table", "path": path.name, "train_rows": train_rows, "dependence": dependence.value}
    if columns.schema:  # A config's paths are relative to it, and it is beside the table.
        dataset["schema"] = str(Path(str(columns.schema)).resolve())
    if train_rows + n_test < n_rows:
        dataset["test_rows"] = n_test

    shared: ConfigMapping = {"standardize": True}
    auto: ConfigMapping = {"estimator": "auto"}
    if task == "regression":
        auto |= {"target_range": target_range, "remove_outliers": remove_outliers}
        shared |= {"standardize_target": True, "epsilon": EPSILON_GRID}
    if balanced:
        shared["class_weight"] = "balanced"
    # The default rho is conservative, so the grid adds a larger value that shows the effect of vicinities.
    rho = ["auto", round(0.5 / len(table.features.columns) ** 0.5, 3)]
    values = {
        "title": f"Predicting {table.target_name} from {path.name}",
        "description": f"{repeats} splits of {n_rows:,} rows: {train_rows:,} to train, {n_test:,} to test.",
        "seed": seed,
        "repeats": repeats,
        "dataset": dataset,
        "model": shared,
        "models": {
            "tuned SVM": {"radius": "none", "use_errors": False, **SVM_GRID},
            "VRM": {"radius": "nearest", "rho": rho, **SVM_GRID},
            "fuzzy VRM": {"radius": "fuzzy_knn", "rho": rho, **SVM_GRID},
            "Auto": auto,
            "random forest": {"estimator": "random_forest", "max_features": ["sqrt", 1.0]},
            **BASELINE_MODELS[task],
        },
    }
    document = ConfigDocument(str(path), values)
    with warnings.catch_warnings(action="ignore", category=TableWarning):  # `load_table` has emitted them.
        return build_config(document, path, f"{path.stem}_comparison", PluginRegistry())

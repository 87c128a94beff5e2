"""Plugin radius rules, estimators and datasets. test_workers.py covers plugins on workers."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from vrmfuzzy.exceptions import InputError
from vrmfuzzy.experiments.config.loading import load_configs
from vrmfuzzy.experiments.running.provenance import compute_fingerprint
from vrmfuzzy.experiments.running.trials import run_single_draw

PLUGIN_SOURCE = """\
import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.pipeline import make_pipeline

def draw(random, rows=12, slope=2):
    X = random.random((2 * rows, 2))
    return X[:rows], slope * X[:rows, 0], X[rows:], slope * X[rows:, 0]

def swapped(random):
    return np.ones((4, 2)), np.ones((3, 2)), np.arange(4), np.arange(3)

def flat(X, y, rho=0.25):
    return np.full(len(X), rho)

def negative(X, y):
    return -np.ones(len(X))

def faulty(X, y):
    return X[:, 99]

def without_y(X):
    return X

class Line(RegressorMixin, BaseEstimator):
    def __init__(self, slope=0):
        self.slope = slope

    def fit(self, X, y):
        self.offset_ = np.mean(y - self.slope * X[:, 0])
        return self

    def predict(self, X):
        return self.slope * X[:, 0] + self.offset_

def trees():
    return make_pipeline(ExtraTreesRegressor(2))
"""
PLUGIN_DATASET = "dataset: {name: 'mine:draw', slope: 3}\n"


@pytest.fixture
def load_config(write_file):
    plugin = write_file(PLUGIN_SOURCE, "mine.py")
    return lambda text: load_configs([write_file(text)], (), [plugin])[0]


def test_plugin_rule_estimator_and_dataset_receive_their_keys(load_config):
    config = load_config(
        PLUGIN_DATASET
        + "models:\n  line: {estimator: 'mine:Line', slope: [1, 3, 5]}\n  default: {radius: 'mine:flat'}\n"
        "  wide: {radius: 'mine:flat', rho: 0.5}\n  trees: {estimator: 'mine:trees'}"
    )
    result = run_single_draw(config, 1)
    np.testing.assert_array_equal(result.draw.train.X, np.random.default_rng(0).random((12, 2)))
    assert (result.records["line"]["slope"], result.records["line"]["rmse"]) == (3, 0)
    assert [result.records[name]["radius_mean"] for name in ("default", "wide")] == [0.25, 0.5]
    # The records are reproducible only if the pipeline's trees are seeded.
    assert run_single_draw(load_config(config.to_resolved_yaml(Path())), 1).records == result.records


def test_sweep_over_rules_and_estimators_round_trips(load_config):
    for sweep in "model.radius: [nearest, 'mine:flat']", "model.estimator: [vicinal, 'mine:Line']":
        config = load_config(f"{PLUGIN_DATASET}sweep: {{{sweep}}}")
        assert load_config(config.to_resolved_yaml(Path())).settings == config.settings


@pytest.mark.parametrize(
    "config",
    [
        PLUGIN_DATASET,
        "model: {radius: 'mine:flat'}",
        "model: {estimator: 'mine:Line'}",
        "model: {C: ['mine:C']}",
    ],
)
def test_config_without_plugin_flag_executes_no_file(run_vrm, write_file, config):
    write_file("open('ran', 'w').close()", "mine.py")
    rejected = run_vrm(
        "run", write_file(config if config is PLUGIN_DATASET else f"dataset: {{name: spiral}}\n{config}")
    )
    assert (rejected.status, "--plugin mine.py" in rejected.err, Path("ran").exists()) == (2, True, False)


@pytest.mark.parametrize(
    ("config", "fragment"),
    [
        (
            PLUGIN_DATASET + "model: {radius: 'mine:flta'}",
            "line 2: model.radius: mine.py has no 'flta'. Did you mean",
        ),
        (PLUGIN_DATASET + "model: {radius: 'mine:without_y'}", r"cannot call mine:without_y\(X, y\)"),
        (PLUGIN_DATASET + "model: {estimator: 'mine:np'}", "a function or a class; got a module"),
        (PLUGIN_DATASET + "model: {estimator: 'mine:BaseEstimator'}", "with `fit` and `predict`"),
        (PLUGIN_DATASET + "model: {estimator: 'mine:Line', slop: 1}", "mean 'slope'"),
        ("dataset: {name: 'mine:draw', row: 3}", "dataset.row: .* mean 'rows'"),
        ("dataset: {name: 'mine:swapped'}", r"X, y, X_test, y_test, .* got \(4, 2\), \(3, 2\)"),
        ("dataset: {name: 'mine:draw', rows: -1}", r'last\):\n  File "mine.py", line 7, in draw\n    X = '),
    ],
)
def test_invalid_plugin_reference_is_rejected_at_load(load_config, config, fragment):
    with pytest.raises(InputError, match=fragment):
        load_config(config)


@pytest.mark.parametrize(
    ("source", "fragment"),
    [
        (b"x = 1\nimport absent_module", 'File "mine.py", line 2, in <module>'),
        (b"x = 1\ndef f(:", 'File "mine.py", line 2'),
        (b"raise SystemExit(3)", "SystemExit: 3"),
        (b"x = 1\ny = 2\nz = 'caf\xe9'", "line 3"),
        (b"x = 1\ny = 2\n# caf\xe9", "Non-UTF-8 code starting with '\\xe9' on line 3"),
        ("x = 1".encode("utf-16"), "not valid Python"),
    ],
)
def test_plugin_import_failure_is_input_error(run_vrm, write_file, source, fragment):
    rejected = run_vrm("run", write_file(PLUGIN_DATASET), "--plugin", write_file(source, "mine.py"))
    assert (rejected.status, fragment in rejected.err, "vrmfuzzy/" in rejected.err) == (2, True, False)


@pytest.mark.parametrize("repeats", [1, 2])
@pytest.mark.parametrize(
    ("rule", "fragment"),
    [
        ("faulty", 'last):\n  File "mine.py", line 20, in faulty\n    return X[:, 99]'),
        ("negative", "'negative'"),
    ],
)
def test_radius_rule_failure_names_plugin_code(run_vrm, write_file, repeats, rule, fragment):
    config = write_file(f"{PLUGIN_DATASET}repeats: {repeats}\nmodel: {{radius: 'mine:{rule}'}}")
    failed = run_vrm("run", config, "--plugin", write_file(PLUGIN_SOURCE, "mine.py"), "--jobs", 1)
    assert (failed.status > 0, fragment in failed.err, Path("results/trial").exists()) == (True, True, False)


def test_fingerprint_depends_on_plugin_source_but_not_path(write_file):
    plugins = (
        write_file(PLUGIN_SOURCE, "mine.py"),
        write_file(PLUGIN_SOURCE, "b/mine.py"),
        write_file(PLUGIN_SOURCE.replace("0.25", "1"), "c/mine.py"),
    )
    first, moved, edited = (
        compute_fingerprint(*load_configs([write_file(PLUGIN_DATASET)], (), [path])) for path in plugins
    )
    assert first == moved != edited


def test_tutorial_commands_run_as_documented(run_vrm, repository_root, monkeypatch):
    page = (repository_root / "docs/tutorial.md").read_text("utf-8")
    start, change, run, compile_ = (
        shlex.split(line)
        for block in re.findall(r"```sh\n(.*?)```", page, re.S)
        for line in block.splitlines()
    )
    assert run_vrm(*start[1:]).status == 0
    monkeypatch.chdir(change[1])
    for language, name in ("python", "mine.py"), ("yaml", "tutorial.yaml"):
        assert f"```{language}\n{Path('configs/tutorial', name).read_text()}```" in page
    config = Path(run[2])
    config.write_text(config.read_text().replace("repeats: 20", "repeats: 2"))
    completed = run_vrm(*run[1:], "--jobs", 1)
    assert (completed.status, completed.out.count("needs < 0")) == (0, 6)

    current, stored = (
        pd.read_csv(root / "results/tutorial/trials.csv") for root in (Path(), repository_root)
    )
    assert list(current.error) == list(stored.error[stored.draw < 2])
    included = re.findall(r"\{(results/.*)\}", Path(compile_[1]).read_text())
    assert [Path(path).stat().st_size > 0 for path in included] == [True, True]


def test_svc_subclass_uses_overridden_fit_and_is_plotted(run_vrm, write_file, read_metrics):
    plugin = (
        "from vrmfuzzy import VicinalSVC\n"
        "class Inverted(VicinalSVC):\n"
        "    def fit(self, X, y):\n"
        "        return super().fit(X, -y)\n"
    )
    config = (
        "dataset: {name: sparse14}\nmodels: {builtin: , subclass: {estimator: 'mine:Inverted', C: [1, 2]}}"
    )
    assert run_vrm("run", write_file(config), "--plugin", write_file(plugin, "mine.py")).status == 0
    assert (
        read_metrics()["models"]["builtin"]["error"]
        < 0.3
        < 0.7
        < read_metrics()["models"]["subclass"]["error"]
    )

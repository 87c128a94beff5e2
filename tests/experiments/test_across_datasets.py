"""Studies over several datasets, additional metrics, and the LaTeX and CSV summaries."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread
from scipy import stats
from sklearn.metrics import log_loss, roc_auc_score

from vrmfuzzy.exceptions import InputError
from vrmfuzzy.experiments.report.across_datasets import (
    PairedLosses,
    compare_across_datasets,
    compute_mean_ranks,
)
from vrmfuzzy.experiments.report.statistics import apply_holm_correction
from vrmfuzzy.experiments.running.trials import run_single_draw

STUDY = r"""
repeats: 4
dataset: {train_rows: 12, per_class: 9}
models:
  svm: {standardize: true}
  "[k]_1 & 5% \\ρ": {estimator: sklearn.neighbors.KNeighborsClassifier, n_neighbors: 1}
  baseline: {estimator: sklearn.dummy.DummyClassifier}
sweep:
  dataset: [iris, {name: wine, train_rows: 9}, sparse14, {name: sparse14, side: 2, per_class: 4}]
claims: [{says: a, model: svm, versus: baseline, across_datasets: true}]
figure: {width: 4, height: 3, log_y: true}
"""
LABELS = ["iris", "wine", "sparse14", "sparse14 (2)"]


def test_summaries_match_trials(run_vrm, write_file, read_metrics):
    assert run_vrm("run", write_file(STUDY), "--jobs", 1).status == 0
    means = pd.read_csv("results/trial/trials.csv").groupby(["dataset", "model"], sort=False).error.mean()
    table = means.unstack()
    (across,) = read_metrics()["across_datasets"]
    assert across["mean_ranks"] == pytest.approx(table.rank(axis=1).mean().to_dict())
    t_tests = []
    for pair in across["pairs"]:
        ratios = table[pair["model"]] / table[pair["versus"]]
        t_tests.append(stats.ttest_1samp(np.log(ratios), 0))
        expected = [stats.gmean(ratios), *np.exp(t_tests[-1].confidence_interval())]
        assert list(pair["ratio"].values()) == pytest.approx(expected, rel=1e-4)
        assert (pair["wins"], pair["losses"]) == (sum(ratios < 1), sum(ratios > 1))
    min_p_value = min(pair["p"] for pair in across["pairs"])
    assert min_p_value == pytest.approx(3 * min(test.pvalue for test in t_tests), rel=1e-3)
    (claim,) = read_metrics()["claims"]
    assert claim["effect"]["high"] == pytest.approx(1 / across["pairs"][1]["ratio"]["low"], rel=1e-4)
    assert claim["verdict"] == ("supported" if claim["effect"]["high"] < 1 else "not shown")

    summary = pd.read_csv("results/trial/summary.csv")
    assert list(summary.dataset.unique()) == LABELS
    np.testing.assert_allclose(summary.error, means, rtol=1e-5)
    latex = Path("results/trial/summary.tex").read_text("ascii")
    assert r" & {[k]\_1 \& 5\% \textbackslash{}$\rho$} & " in latex
    assert re.search(rf"^iris & svm & {table.svm['iris']:#.3g} \[", latex, re.M)
    assert imread("results/trial/figure.png").shape[:2] == (600, 800)


def test_swept_datasets_inherit_applicable_shared_keys(load_config):
    def get_train_sizes(config):
        return [
            len(setting.dataset.sample_draw(np.random.default_rng(0)).train) for setting in config.settings
        ]

    assert (
        get_train_sizes(load_config(STUDY))
        == get_train_sizes(load_config(load_config(STUDY).to_resolved_yaml(Path())))
        == [12, 9, 18, 8]
    )
    assert get_train_sizes(load_config(STUDY, "dataset.train_rows=15")) == [15, 15, 18, 8]


def test_holm_correction_matches_manual_calculation():
    adjusted = apply_holm_correction([0.04, np.nan, 0.01, 0.03, 0.9])
    np.testing.assert_allclose(adjusted, [0.09, np.nan, 0.04, 0.09, 0.9])


def test_zero_loss_wins_without_ratio_and_ties_get_average_rank():
    perfect, poor, noisy = np.zeros(4), np.array([0.2, 0.21, 0.19, 0.2]), np.array([0.0, 0.0, 0.0, 0.4])
    result = compare_across_datasets(
        [PairedLosses(perfect, poor, 0), PairedLosses(perfect, perfect, 0), PairedLosses(noisy, poor, 0)]
    )
    assert (result["ratio"]["mean"], result["ratios"]) == (pytest.approx(0.5**0.5), 2)
    assert [result[key] for key in ("wins", "clear_wins", "ties", "losses")] == [2, 1, 1, 0]
    assert compute_mean_ranks(np.array([[0.1, 0.1, np.nan], [0.3, 0.2, 0.1]])) == [2.25, 1.75, 2]


@pytest.mark.parametrize("name", ["breast_cancer", "iris"])
def test_auc_and_log_loss_match_scikit_learn(load_config, name):
    config = load_config(
        f"dataset: {{name: {name}, train_rows: 12}}\nmetrics: [roc_auc, log_loss]\n"
        "models: {svm: , knn: {estimator: sklearn.neighbors.KNeighborsClassifier}}"
    )
    result = run_single_draw(config, 1)
    X, y_true = result.draw.test.X, pd.get_dummies(result.draw.test.target.written)
    probabilities, decisions = (
        result.fitted_models["knn"].estimator.predict_proba(X),
        result.fitted_models["svm"].estimator.decision_function(X),
    )
    assert [result.records[model][key] for model in ("knn", "svm") for key in config.metric_names] == [
        pytest.approx(roc_auc_score(y_true, probabilities), rel=1e-5),
        pytest.approx(log_loss(y_true, probabilities), rel=1e-5),
        pytest.approx(roc_auc_score(y_true if name == "iris" else y_true.malignant, decisions), rel=1e-5),
        None,
    ]


def test_higher_auc_counts_as_win(run_vrm, write_file, read_metrics):
    config = (
        "repeats: 5\ndataset: {name: iris}\nmetrics: roc_auc\n"
        "models: {baseline: {estimator: sklearn.dummy.DummyClassifier}, svm: }\n"
        "claims: [{says: a, model: svm, versus: baseline}]"
    )
    assert "highest mean ROC AUC is that of svm, " in (
        out := run_vrm("run", write_file(config), "--jobs", 1).out
    )
    assert "clearly above" in out
    assert (read_metrics()["settings"][0]["pairs"][0]["wins"], read_metrics()["claims"][0]["verdict"]) == (
        1,
        "supported",
    )


@pytest.mark.parametrize(
    ("old", "new", "fragment"),
    [
        ("train_rows: 9", "turns: 9", "line 9: dataset.turns: unknown"),
        ("per_class: 9", "per_clas: 9", "line 3: dataset.per_clas: unknown"),
        ("[iris,", "[irs,", "line 9: dataset.name: .* mean 'iris'"),
        ("log_y", "log_x", "dataset runs along x"),
        ("width: 4", "width: 400", "figure.width"),
        ("says: a", "says: a, below: 1", "Drop `below`"),
        ("repeats: 4", "metrics: [rmse]", "line 2: metrics: .*'roc_auc'"),
    ],
)
def test_invalid_config_error_names_key(load_config, old, new, fragment):
    with pytest.raises(InputError, match=fragment):
        load_config(STUDY.replace(old, new))

"""Each figure is consistent with the input table, and with the run's other output files."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import PatchCollection
from matplotlib.contour import ContourSet
from matplotlib.figure import Figure
from matplotlib.image import imread

TABLE = "dataset: {name: table, path: t.csv, %s}\n"
MODELS = "models: {svm: {vicinity: hard}, trees: {estimator: random_forest, n_estimators: 5}}"


@pytest.fixture
def table(write_file):
    frame = pd.DataFrame(np.random.default_rng(0).random((30, 3)).round(6), columns=list("abc"))
    frame.loc[3, "a"] = np.nan
    write_file(frame.assign(kind=list("xyz") * 10).to_csv(index=False), "t.csv")
    return pd.read_csv("t.csv").set_axis(range(2, 32))  # Indexed by line number.


@pytest.fixture
def render_axes(run_vrm, write_file, monkeypatch):
    """Run a config, and return the axes of the figure that was saved as PNG and PDF."""
    saved, original = {}, Figure.savefig

    def record_figure(figure, path, **options):
        saved[path.suffix] = figure
        original(figure, path, **options)

    def run_config(config):
        assert run_vrm("run", write_file(config), "--jobs", 1).status == 0
        assert saved[".pdf"] is saved[".png"]
        assert Path("results/trial/figure.pdf").read_bytes().endswith(b"%%EOF\n")
        assert (np.ptp(imread("results/trial/figure.png")[..., :3], axis=2) > 0.2).any()  # Not grayscale.
        return saved[".png"].axes

    monkeypatch.setattr(Figure, "savefig", record_figure)
    return run_config


def read_points():
    return pd.read_csv("results/trial/points.csv")


def find_collections(ax, kind):
    return [collection for collection in ax.collections if isinstance(collection, kind)]


def test_boundary_separates_predicted_classes_and_circles_match_radii(render_axes, read_metrics):
    (ax,) = render_axes("dataset: {name: sparse14}\nmodel: {radius: nearest, rho: 0.5, sigma2: 0.01, C: 10}")
    rows = read_points()
    xy = rows[["x", "y"]].to_numpy()
    assert f"test error {read_metrics()['models']['model']['error']:.1%}" in ax.get_title("left")
    regions = [contour.get_paths()[0] for contour in find_collections(ax, ContourSet) if contour.filled]
    for label, dots, region in zip((-1, 1), ax.lines[:2], regions, strict=True):
        np.testing.assert_allclose(dots.get_xydata(), xy[rows.label == label])
        rings = [type(region)(ring).contains_points(xy) for ring in region.to_polygons()]
        assert list(np.sum(rings, axis=0) % 2 == 1) == list(rows.fitted == label)
    circles = [
        path.get_extents().get_points() for path in find_collections(ax, PatchCollection)[0].get_paths()
    ]
    np.testing.assert_allclose(np.mean(circles, axis=1), xy, atol=1e-4)
    np.testing.assert_allclose(np.ptp(circles, axis=1).T / 2, [rows.radius] * 2, rtol=1e-3)
    np.testing.assert_allclose(ax.lines[-1].get_xydata(), xy[rows.coefficient != 0])


@pytest.mark.parametrize(("models", "panels"), [("", 1), (MODELS, 2)])
def test_two_feature_table_plots_every_class(render_axes, table, models, panels):
    axes, rows = render_axes(TABLE % "target: kind, ignore: c" + models), read_points()[:24]
    assert (len(axes), len(read_points())) == (panels, 24 * panels)
    for ax in axes:
        for kind, dots in zip("xyz", ax.lines[:3], strict=True):
            np.testing.assert_allclose(dots.get_xydata(), rows[rows.kind == kind][["a", "b"]])
        assert bool(find_collections(ax, ContourSet)) == bool(models)


def test_confusion_matrix_counts_test_rows(render_axes, table, read_metrics):
    axes = render_axes(TABLE % "target: kind" + MODELS)
    test_rows = table.drop(read_points().line)
    assert [label.get_text() for label in axes[0].get_yticklabels()] == list("xyz")
    for ax, record in zip(axes, read_metrics()["models"].values(), strict=True):
        counts = np.array([int(text.get_text()) for text in ax.texts]).reshape(3, 3)
        assert list(counts.sum(axis=1)) == list(test_rows.groupby("kind").size())
        assert 1 - counts.trace() / len(test_rows) == pytest.approx(record["error"], abs=1e-6)


def test_predictions_are_plotted_against_test_targets(render_axes, table, read_metrics):
    axes = render_axes(TABLE % "target: c" + MODELS)
    for ax, record in zip(axes, read_metrics()["models"].values(), strict=True):
        actual, predicted = ax.lines[0].get_data()
        np.testing.assert_allclose(actual, table.c.drop(read_points().line))
        assert np.abs(predicted - actual).mean() == pytest.approx(record["mae"], rel=1e-5)


@pytest.mark.parametrize("target", ["kind", "c"])
def test_config_without_model_plots_target_histogram(render_axes, table, target):
    (ax,) = render_axes(TABLE % f"target: {target}")
    counts = [8, 8, 8] if target == "kind" else np.histogram(read_points().c)[0]
    assert [bar.get_height() for bar in ax.patches if bar.get_height()] == list(filter(None, counts))


def test_surface_error_map_matches_max_error(render_axes, read_metrics):
    _, error_ax = render_axes("dataset: {name: sine_surface, grid: 31}\nmodel: {epsilon: 0.01}")
    (contours,) = find_collections(error_ax, ContourSet)
    assert max(-contours.zmin, contours.zmax) == pytest.approx(
        read_metrics()["models"]["model"]["max_error"], rel=1e-5
    )
    np.testing.assert_allclose(error_ax.lines[0].get_xydata(), read_points()[["x", "y"]])


STUDY = "repeats: 3\ndataset: {name: sparse14}\nmodels: {plain: {radius: none}, fuzzy: {rho: 0.5}}\n"


def test_study_plots_scores_and_paired_differences(render_axes):
    scores_ax, differences_ax = render_axes(STUDY)
    trials = pd.read_csv("results/trial/trials.csv").pivot(index="draw", columns="model", values="error")
    dots = [
        line.get_xdata() for line in [*scores_ax.lines, *differences_ax.lines] if line.get_marker() == "o"
    ]
    np.testing.assert_allclose(dots, [trials.plain, trials.fuzzy, trials.fuzzy - trials.plain])


def test_sweep_plots_means_along_first_key(render_axes):
    (ax,) = render_axes(STUDY + "sweep: {model.C: [100, 1, 10]}")
    means = pd.read_csv("results/trial/trials.csv").groupby(["model", "model.C"]).error.mean()
    for name, line in zip(["plain", "fuzzy"], ax.lines, strict=True):
        np.testing.assert_allclose(line.get_xydata(), means[name].reset_index(), rtol=1e-5)


def test_off_scale_model_is_annotated_instead_of_plotted(render_axes):
    models = "{a: {C: 100}, b: {C: 200}, baseline: {estimator: sklearn.dummy.DummyClassifier}}"
    scores_ax, _ = render_axes(f"repeats: 3\ndataset: {{name: sparse14, per_class: 60}}\nmodels: {models}")
    assert ([text.get_text()[:5] for text in scores_ax.texts], scores_ax.get_xlim()[1] < 0.2) == (
        ["0.500"],
        True,
    )


def test_axis_labels_default_to_key_labels_and_can_be_overridden(render_axes):
    sweep = STUDY + "sweep: {model.gamma_times_d: [1, 2]}\n"
    (ax,) = render_axes(sweep + "figure: {y_label: $mistakes, log_x: true}")
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("kernel γ × features", "$mistakes")
    assert (ax.get_xscale(), ax.get_yscale()) == ("log", "linear")

"""Reference values from quadrature, a literal implementation of the paper, and an interior-point solver."""

import json
from pathlib import Path

import numpy as np
import pytest

from vrmfuzzy import VicinalSVC, VicinalSVR
from vrmfuzzy.kernels.kernel import Kernel
from vrmfuzzy.solvers import radius_margin
from vrmfuzzy.solvers.dual_problem import StoppingCriteria
from vrmfuzzy.solvers.path import SOLVERS, SVMProblem
from vrmfuzzy.targets import ClassificationTarget, RegressionTarget
from vrmfuzzy.vicinities import Vicinities


def load_cases(name):
    return json.loads((Path(__file__).parent / f"{name}.json").read_text())


def get_case_params(case):
    return {name: case[name] for name in VicinalSVR().get_params() if name in case}


@pytest.mark.parametrize("case", load_cases("kernels"))
def test_kernel_factor_matches_reference(case):
    kernel = Kernel(case["kernel"], case["vicinity"], case["gamma"])
    source = Vicinities(np.zeros((1, 1)), np.full((1, 1), float(case["r_a"])))
    target = Vicinities(np.full((1, 1), float(case["u"])), np.full((1, 1), float(case["r_b"])))
    for value in kernel(source, target)[0, 0], kernel(target, source)[0, 0]:
        assert value >= 0
        assert value == pytest.approx(case["value"], abs=1e-9)


@pytest.mark.parametrize("case", load_cases("radii"))
def test_radii_match_reference(case):
    model = VicinalSVR(**get_case_params(case)).fit(case["X"], np.zeros(len(case["X"])))
    np.testing.assert_allclose(model.radii_, case["radii"], rtol=0, atol=1e-12)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("case", load_cases("fits"))
def test_fit_matches_reference(case, solver):
    is_classifier = case["task"] == "classification"
    X, y = np.array(case["X"]), np.array(case["y"])
    model = (VicinalSVC if is_classifier else VicinalSVR)(
        **get_case_params(case), solver=solver, tol=1e-7
    ).fit(X, y)
    scores = (model.decision_function if is_classifier else model.predict)(case["X_new"])
    np.testing.assert_allclose(scores, case["f_new"], atol=1e-5)
    assert model.intercept_[0] == pytest.approx(case["intercept"], abs=1e-5)

    kernel = Kernel(case["kernel"], case["vicinity"], case["gamma"])
    rows = Vicinities(X, model.radii_[:, None])
    target = ClassificationTarget.from_labels(y) if is_classifier else RegressionTarget(y)
    C, solve, stopping = np.array([case["C"]]), SOLVERS[solver], StoppingCriteria(1e-7)
    problem = SVMProblem(kernel, rows, target, np.ones(len(y)), case.get("epsilon", 0), stopping, solve)
    gram, path = problem.gram, problem.solve_path(C)
    assert path.solution.objective[0, 0] == pytest.approx(case["dual_value"], abs=1e-5)
    if "radius_margin" in case:
        squared_radius = radius_margin.compute_squared_radius(gram, solve, stopping)
        assert squared_radius == pytest.approx(case["ball_radius2"], abs=1e-5)
        assert radius_margin.compute_bounds(path, [squared_radius])[0] == pytest.approx(
            case["radius_margin"], abs=1e-5
        )

"""Selection of C by the radius-margin bound on a classifier's leave-one-out error (Vapnik, 1998)."""

import numpy as np
from numpy import ndarray

from vrmfuzzy.kernels.gram import Gram
from vrmfuzzy.solvers.dual_problem import DualProblem, Solver, StoppingCriteria
from vrmfuzzy.solvers.path import SVMPath, SVMProblem
from vrmfuzzy.targets import get_class_pairs

_C_GRID = 2.0 ** np.arange(-4, 11)
# Below this value of C R^2, the bound tends to a constant, so its minimum would select an underfitted model.
_MIN_SCALED_C = 4
# The bound is flat for separable data, so the smallest C within this factor of its minimum is selected.
_MAX_BOUND_RATIO = 1.01


def select_C(problem: SVMProblem) -> tuple[SVMPath, int]:
    """Solve `problem` on a grid of C. Return the path, and the step that the bound selects."""
    y, solver, stopping = problem.target.values, problem.solver, problem.stopping
    pair_rows = (np.flatnonzero(np.isin(y, pair)) for pair in get_class_pairs(y.max() + 1))
    squared_radii = [compute_squared_radius(problem.gram[rows], solver, stopping) for rows in pair_rows]
    C = _C_GRID[_C_GRID * np.mean(squared_radii) >= _MIN_SCALED_C]
    path = problem.solve_path(C if len(C) else _C_GRID[-1:])
    bounds = compute_bounds(path, squared_radii)
    return path, int(np.argmax(bounds <= _MAX_BOUND_RATIO * bounds.min()))


def compute_squared_radius(gram: Gram, solver: Solver, stopping: StoppingCriteria) -> float:
    """Return R^2, the squared radius of the rows' minimum enclosing ball in feature space."""
    diagonal = gram.get_diagonal()
    # The tolerance is relative: the slopes scale with the diagonal, which vicinities reduce, and R^2 may be
    # smaller still.
    stopping = StoppingCriteria(min(stopping.tol, 1e-5) * float(diagonal.max()), stopping.max_iter)
    return 2 * float(solver(gram, DualProblem.from_enclosing_ball(diagonal), stopping).objective[0, 0])


def compute_bounds(path: SVMPath, squared_radii: list[float]) -> ndarray:
    """Return (R^2 + 1/C) 2W at each C, summed over the class pairs. W is the dual objective."""
    return ((np.array(squared_radii) + 1 / path.C[:, None]) * 2 * path.solution.objective).sum(axis=1)

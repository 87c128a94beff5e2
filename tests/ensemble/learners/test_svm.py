"""The local search of `SVMLearner`."""

import pytest

from vrmfuzzy.ensemble.learners.protocol import SearchState, View
from vrmfuzzy.ensemble.learners.svm import SVMCandidate, SVMLearner

VIEW = View("posterior", is_unskewed=False, has_log_target=False)


@pytest.mark.parametrize(
    ("n_samples", "best_loss", "expected"),
    [(100, 0.03, {"rbf", "laplacian"}), (2000, 0.003, {"rbf", "laplacian"}), (2000, 0.03, {"rbf"})],
    ids=["few rows", "nearly exact", "many noisy rows"],
)
def test_smaller_epsilon_is_proposed_only_for_competitive_kernels(n_samples, best_loss, expected):
    learner = SVMLearner(lambda state: [VIEW], {"rbf": (1.0,), "laplacian": (1.0,)}, (1.0,), (0.1, 0.02))
    losses = {
        SVMCandidate(VIEW, kernel, 1.0, 0.1, (1.0,)): factor * best_loss
        for kernel, factor in (("rbf", 1), ("laplacian", 3))
    }
    proposed = learner.propose_candidates(SearchState((n_samples, 5), [VIEW], losses))
    assert {candidate.kernel for candidate in proposed if candidate.epsilon == 0.02} == expected

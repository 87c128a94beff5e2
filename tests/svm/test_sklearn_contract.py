import pytest
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks

from vrmfuzzy import AutoVicinalSVC, AutoVicinalSVR, VicinalSVC, VicinalSVR


@parametrize_with_checks([VicinalSVC(), VicinalSVR(), AutoVicinalSVC(), AutoVicinalSVR()])
def test_estimator_check(estimator, check):
    check(estimator)


@pytest.mark.parametrize("base", [VicinalSVC, VicinalSVR, AutoVicinalSVC, AutoVicinalSVR])
def test_subclass_defines_its_parameters(base):
    class Subclass(base):
        def __init__(self, note="", n_jobs=None):
            super().__init__(n_jobs=n_jobs)
            self.note = note

    model = clone(Subclass("kept", 1)).fit([[0], [1], [2], [3]], [0, 0, 1, 1])
    assert model.get_params() == {"note": "kept", "n_jobs": 1}

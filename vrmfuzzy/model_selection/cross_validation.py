"""The cross-validation loop."""

from collections.abc import Callable, Sequence

from vrmfuzzy._utils import progress
from vrmfuzzy.model_selection.splits import Split


def map_splits[Result](
    function: Callable[[Split], Result], splits: Sequence[Split], stage: str
) -> list[Result]:
    """Apply `function` to each split, and report the calls as equal parts of the progress `stage`."""
    results = []
    for split, substage in zip(splits, progress.split_stage(stage, [1] * len(splits)), strict=True):
        with substage:
            results.append(function(split))
    return results

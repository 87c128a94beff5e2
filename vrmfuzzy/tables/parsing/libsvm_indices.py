"""Mapping the feature indices of a LIBSVM file to the columns of a model.

LIBSVM writes one-based indices, and scikit-learn zero-based ones. Zeros are omitted, so a file's indices do
not always reveal its convention.
"""

from dataclasses import dataclass
from itertools import product

from vrmfuzzy.exceptions import InputError, Message, Option

_FIRST_INDEX, _TRAINING_FIRST_INDEX = Option("first_index"), Option("training_first_index")
_FIRST_INDEX_HINT = ": 0 if it is zero-based, as scikit-learn writes, or 1 if one-based, as LIBSVM does."


@dataclass(frozen=True)
class LibsvmIndices:
    """The feature indices of a LIBSVM file.

    Attributes
    ----------
    used_indices : list of int
        The indices that occur in the file, sorted. There is at least one.
    first_index : {0, 1} or None
        Whether the file is zero-based or one-based. None if that is unknown.
    is_first_index_explicit : bool
        Whether the user specified `first_index`.
    """

    used_indices: list[int]
    first_index: int | None
    is_first_index_explicit: bool


def infer_first_index(file: LibsvmIndices, n_features: int) -> int:
    """Return the index in `file` of the first column of a model with `n_features` unnamed columns."""
    max_index = max(file.used_indices)
    if file.first_index == 0 and max_index >= n_features and not file.is_first_index_explicit:
        raise InputError(
            f"The zero-based file has the index {max_index}, but the model has only {n_features} columns. ",
            Message("Is it the right model? If so, set ", _FIRST_INDEX, " to the index of its first column."),
        )
    if file.first_index is not None:
        return file.first_index
    if max_index >= n_features:
        return 1
    problem = f"The model has {n_features} columns, and the file has neither the index 0 nor {n_features}"
    raise InputError(problem, ", so its first index is ambiguous. Set ", _FIRST_INDEX, _FIRST_INDEX_HINT)


def infer_index_offset(file: LibsvmIndices, model_indices: list[int], training_first: int | None) -> int:
    """Return the offset, -1, 0 or 1, to add to the indices of `file` to get those of the training file.

    `model_indices` are the training file's indices that the model uses, and `training_first` is that file's
    first index, if known. Both files are assumed to follow one convention unless there is contrary evidence.
    """
    if 0 in model_indices:
        if training_first == 1:
            raise InputError(_TRAINING_FIRST_INDEX, " is 1, but the training file had the index 0.")
        training_first = 0
    if file.first_index is not None and training_first is not None:
        return training_first - file.first_index
    indices, offset = file.used_indices, _guess_offset(file.used_indices, model_indices)
    candidates = ((0, 1) if first is None else (first,) for first in (training_first, file.first_index))
    if not offset or offset not in {training - test for training, test in product(*candidates)}:
        return 0
    option = Message(_FIRST_INDEX, " for this file")
    training_option = Message(_TRAINING_FIRST_INDEX, " for the training file")
    if file.first_index is None and training_first is None:
        option = Message(option, " and ", training_option)
    elif {index + offset for index in indices} == set(model_indices):
        return offset
    raise InputError(
        f"The file has indices {min(indices)} to {max(indices)}, and the model {min(model_indices)} to ",
        f"{max(model_indices)}, so the two files may have different first indices. Set ",
        Message(option if file.first_index is None else training_option, _FIRST_INDEX_HINT),
    )


def _guess_offset(indices: list[int], model_indices: list[int]) -> int:
    """Return the offset that the index ranges suggest.

    A shifted range extends one past the model's range at one end, and stops short of it at the other.
    """
    if not model_indices:
        return 0
    min_difference, max_difference = min(indices) - min(model_indices), max(indices) - max(model_indices)
    if (min_difference == -1 and max_difference < 0) or (0 in indices and 0 not in model_indices):
        return 1
    if min_difference > 0 and (max_difference == 1 or (max_difference > 0 and 0 in model_indices)):
        return -1
    return 0

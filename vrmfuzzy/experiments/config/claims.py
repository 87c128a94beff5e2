"""Validation of a claim against the study that is to test it."""

import reprlib

from vrmfuzzy._utils.yaml_io import KeyPath
from vrmfuzzy.exceptions import InputError
from vrmfuzzy.experiments.config.document import ConfigDocument
from vrmfuzzy.experiments.config.schema import Claim, Sweep
from vrmfuzzy.svm.parameters import ParameterConstraint


def check_claim(
    document: ConfigDocument, key: KeyPath, claim: Claim, sweep: Sweep, models: list[str], metrics: list[str]
) -> None:
    """Raise InputError unless `claim`, at `key`, can be tested with these settings, models and metrics."""
    if document.values.get("repeats", 1) < 2:
        raise document.make_error(key, "a claim needs `repeats` of 2 or more, or else --set 'claims=[]'.")
    for field, choices in {"model": models, "versus": models, "metric": metrics}.items():
        if (value := getattr(claim, field)) is not None:
            with document.locate_errors(*key, field):
                ParameterConstraint(choices=tuple(choices)).validate_value(field, value)
    with document.locate_errors(*key):
        if claim.versus is None and claim.model_fields_set & {"versus_at", "factor", "across_datasets"}:
            raise InputError("`versus_at`, `factor` and `across_datasets` need `versus`, a model to beat.")
        if claim.versus is None and "below" not in claim.model_fields_set:
            raise InputError("give `versus`, a model to beat, or `below`, an upper bound.")
        if claim.across_datasets and len(sweep.get("dataset", ())) < 2:
            raise InputError("`across_datasets` needs two or more under `sweep.dataset`.")
        if claim.across_datasets and (claim.below or "dataset" in claim.at | claim.versus_at):
            raise InputError("`across_datasets` tests the ratio on all datasets. Drop `below` and `dataset`.")
    for field in "at", "versus_at":
        for swept_key, value in getattr(claim, field).items():
            document.check_keys((*key, field), [swept_key], sweep, "swept key")
            if value not in sweep[swept_key]:
                problem = f"must be one of {reprlib.repr(sweep[swept_key])}; got {reprlib.repr(value)}."
                raise document.make_error((*key, field, swept_key), problem)

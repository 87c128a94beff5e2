"""A dataset defined by a plugin function: `draw(random, **options) -> X, y, X_test, y_test`."""

from copy import deepcopy

import numpy as np

from vrmfuzzy.exceptions import InputError
from vrmfuzzy.experiments import plugins
from vrmfuzzy.experiments.datasets.draws import Dataset, Draw, LoadContext, make_draw_rng
from vrmfuzzy.experiments.values import ConfigMapping
from vrmfuzzy.model_selection.observations import Observations
from vrmfuzzy.tables.options import TaskName
from vrmfuzzy.targets import ClassificationTarget, RegressionTarget, Target


class PluginDataset(Dataset, extra="allow"):
    """The plugin function that `name` refers to, called with the extra keys as keyword arguments."""

    task: TaskName | None = None
    _plugins: plugins.PluginRegistry
    _resolved_task: str | None

    @classmethod
    def list_config_keys(cls, name: str, registry: plugins.PluginRegistry) -> list[str]:
        """Return the field names and the function's keyword parameters."""
        return [*cls.model_fields, *plugins.get_keyword_names(registry.resolve_callable(name), 1)]

    @property
    def options(self) -> ConfigMapping:
        """The keyword arguments of the function."""
        return self.model_extra or {}

    def to_mapping(self) -> ConfigMapping:
        """Return the config section, including any of the `options` that are None."""
        return self.model_dump(exclude_none=True, exclude=set(self.options)) | self.options

    @property
    def is_classification(self) -> bool:
        """Whether the task, as configured or as inferred from the first draw, is classification."""
        return self._resolved_task == "classification"

    def load_data(self, context: LoadContext) -> None:
        """Sample one draw, to infer the task and to raise the function's errors early."""
        function = context.plugins.resolve_callable(self.name)
        plugins.check_signature(self.name, function, ["random"], self.options)
        self._plugins, self._resolved_task = context.plugins, self.task
        self._resolved_task = self.sample_draw(make_draw_rng(0, 0)).train.target.task

    def sample_draw(self, rng: np.random.Generator) -> Draw:
        """Call the function, and validate its output."""
        with plugins.wrap_plugin_errors():
            options = {k: self._plugins.resolve_reference(v) for k, v in deepcopy(self.options).items()}
            output = self._plugins.resolve_callable(self.name)(rng, **options)
        X, y, X_test, y_test = self._validate_output(output)
        rows = Observations(np.vstack([X, X_test]), self._make_target(np.concatenate([y, y_test])))
        names = getattr(output[0], "columns", [f"x{column + 1}" for column in range(X.shape[1])])
        train, test = (rows[indices] for indices in np.split(np.arange(len(rows)), [len(X)]))
        return Draw(train, test, tuple(map(str, names)), "y")

    def _make_target(self, y: np.ndarray) -> Target:
        # Floats imply regression, unless there are only two values, as from np.sign.
        is_continuous = y.dtype.kind == "f" and len(np.unique(y)) > 2
        if self.is_classification or (self._resolved_task is None and not is_continuous):
            return ClassificationTarget.from_labels(y.astype(str) if y.dtype == object else y)
        if y.dtype.kind not in "iuf":
            raise InputError(f"{self.name} must return numbers as y, for regression.")
        return RegressionTarget(y.astype(float))

    def _validate_output(self, output: object) -> list[np.ndarray]:
        requirement = f"{self.name} must return X, y, X_test, y_test"
        if not isinstance(output, tuple | list):
            raise InputError(f"{requirement}; got a {type(output).__name__}.")
        if len(output) != 4:
            raise InputError(f"{requirement}; got {len(output)} values.")
        try:
            arrays = [np.asarray(item, dtype) for item, dtype in zip(output, [float, None] * 2, strict=True)]
        except (TypeError, ValueError) as error:
            raise InputError(f"{requirement}, with numbers in X and X_test: {error}.") from None
        X, y, X_test, y_test = arrays
        is_matrix = X.ndim == X_test.ndim == 2 and X.shape[1] == X_test.shape[1] and X.size and X_test.size
        if not (is_matrix and y.shape == X.shape[:1] and y_test.shape == X_test.shape[:1]):
            shapes = ", ".join(str(array.shape) for array in arrays)
            raise InputError(f"{requirement}, of the shapes (n, d), (n,), (m, d), (m,); got {shapes}.")
        if any(target.dtype.kind == "f" and not np.isfinite(target).all() for target in (y, y_test)):
            raise InputError(f"{self.name} returned a target that is NaN or infinite. Leave its row out.")
        return arrays

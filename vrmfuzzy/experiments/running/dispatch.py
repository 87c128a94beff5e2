"""Dispatching a study's unfinished draws to workers, and storing their results."""

from contextlib import closing
from dataclasses import dataclass

from vrmfuzzy._utils import progress
from vrmfuzzy.experiments.config.loading import Config
from vrmfuzzy.experiments.running.checkpoint import CheckpointStore
from vrmfuzzy.experiments.running.cluster import run_on_cluster
from vrmfuzzy.experiments.running.pool import run_in_pool
from vrmfuzzy.experiments.running.trials import PendingDraw


@dataclass(frozen=True)
class WorkerOptions:
    """Where draws run: on `n_jobs` local cores (None for all), or through the Dask `scheduler` address."""

    n_jobs: int | None = None
    scheduler: str | None = None


def run_trials(config: Config, store: CheckpointStore, workers: WorkerOptions) -> int:
    """Run the trials that `store` lacks and add them to it. Return the number that it already held."""
    options, address = config.options, workers.scheduler
    finished = store.get_finished_draws(options.repeats)
    total = options.repeats * len(config.settings)
    # Settings vary fastest, which interleaves cheap and expensive ones and steadies the time estimate.
    pending = (
        PendingDraw(setting, setting_index, draw_index, options.seed, options.folds, config.metric_names)
        for draw_index in range(options.repeats)
        for setting_index, setting in enumerate(config.settings)
        if (setting_index, draw_index) not in finished
    )
    progress.report_progress(config.name, len(finished), total)
    results = run_in_pool(pending, workers.n_jobs) if address is None else run_on_cluster(pending, address)
    with closing(results):
        for finished_count, result in enumerate(results, len(finished) + 1):
            store.add_draw(*result)
            progress.report_progress(config.name, finished_count, total)
    return len(finished) * len(config.model_names)

"""Config-driven experiments. `runner` chains the stages: config, datasets, running, report and figures."""

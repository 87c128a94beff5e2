"""Fitting, tuning and scoring of models on draws: in this process, in a process pool or on a cluster."""

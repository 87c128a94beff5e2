# Written by vrm, which replaces this file only while the rest has the checksum 9471f0bfdb33
title: Error bars as vicinities
description: Synthetic measurements of two correlated features, of which a quarter are ten times less
  precise. The test rows have error bars too.
seed: 0
dataset:
  name: table
  train_rows: 40
  path: ../../data/error_bars.csv
  dependence: auto
  target: phase
  ignore: []
  keep: []
  categorical: []
  error_columns:
    x: x_error
    y: y_error
  feature: []
  censoring: {}
  ignore_case: []
  no_header: false
  missing: []
models:
  errors ignored:
    estimator: vicinal
    C: [0.25, 1, 4, 16, 64, 256]
    class_weight: null
    error_model: posterior
    fuzzifier: 2.0
    kernel: rbf
    max_iter: null
    n_neighbors: 5
    radius: none
    rho: auto
    solver: smo
    standardize: true
    tol: 1.0e-07
    vicinity: soft
    use_errors: false
    gamma_times_d: [0.0625, 0.25, 1, 4]
  errors as radii:
    estimator: vicinal
    C: [0.25, 1, 4, 16, 64, 256]
    class_weight: null
    error_model: direct
    fuzzifier: 2.0
    kernel: rbf
    max_iter: null
    n_neighbors: 5
    radius: none
    rho: auto
    solver: smo
    standardize: true
    tol: 1.0e-07
    vicinity: soft
    use_errors: true
    gamma_times_d: [0.0625, 0.25, 1, 4]
  posterior vicinities:
    estimator: vicinal
    C: [0.25, 1, 4, 16, 64, 256]
    class_weight: null
    error_model: posterior
    fuzzifier: 2.0
    kernel: rbf
    max_iter: null
    n_neighbors: 5
    radius: none
    rho: auto
    solver: smo
    standardize: true
    tol: 1.0e-07
    vicinity: soft
    use_errors: true
    gamma_times_d: [0.0625, 0.25, 1, 4]
folds: 5
repeats: 1

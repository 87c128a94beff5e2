# Written by vrm, which replaces this file only while the rest has the checksum 0d949b6082eb
title: Breast cancer diagnosis from 40 training rows
description: Thirty features. Each model is tuned alike on the training rows, and tested on the other
  529.
seed: 0
dataset:
  name: table
  train_rows: 40
  path: ../../data/wdbc.csv
  dependence: auto
  target: diagnosis
  ignore: []
  keep: []
  categorical: []
  error_columns: {}
  feature: []
  censoring: {}
  ignore_case: []
  no_header: false
  missing: []
models:
  plain SVM:
    estimator: vicinal
    C: [0.25, 1, 4, 16, 64, 256]
    class_weight: null
    error_model: posterior
    fuzzifier: 2.0
    kernel: rbf
    max_iter: null
    n_neighbors: 5
    radius: none
    rho: 0.1
    solver: smo
    standardize: true
    tol: 1.0e-07
    vicinity: soft
    use_errors: true
    gamma_times_d: [0.0625, 0.25, 1, 4]
  VRM:
    estimator: vicinal
    C: [0.25, 1, 4, 16, 64, 256]
    class_weight: null
    error_model: posterior
    fuzzifier: 2.0
    kernel: rbf
    max_iter: null
    n_neighbors: 5
    radius: nearest
    rho: 0.1
    solver: smo
    standardize: true
    tol: 1.0e-07
    vicinity: soft
    use_errors: true
    gamma_times_d: [0.0625, 0.25, 1, 4]
  fuzzy VRM:
    estimator: vicinal
    C: [0.25, 1, 4, 16, 64, 256]
    class_weight: null
    error_model: posterior
    fuzzifier: 2.0
    kernel: rbf
    max_iter: null
    n_neighbors: 5
    radius: fuzzy_knn
    rho: 0.1
    solver: smo
    standardize: true
    tol: 1.0e-07
    vicinity: soft
    use_errors: true
    gamma_times_d: [0.0625, 0.25, 1, 4]
folds: 5
repeats: 1

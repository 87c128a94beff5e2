# Written by vrm, which replaces this file only while the rest has the checksum f159c8d23c3e
title: A radius from the other class
seed: 0
dataset:
  name: breast_cancer
  train_rows: 10
  test_rows: 100
models:
  fuzzy VRM:
    estimator: vicinal
    C: [1, 16, 256]
    class_weight: null
    error_model: posterior
    fuzzifier: 2.0
    kernel: rbf
    max_iter: null
    n_neighbors: 5
    radius: fuzzy_knn
    rho: [0.05, 0.1]
    solver: smo
    standardize: true
    tol: 1.0e-07
    vicinity: soft
    use_errors: true
    gamma_times_d: [0.25, 1]
  my rule:
    estimator: vicinal
    C: [1, 16, 256]
    class_weight: null
    error_model: posterior
    fuzzifier: 2.0
    kernel: rbf
    max_iter: null
    n_neighbors: 5
    radius: mine:margin
    rho: auto
    solver: smo
    standardize: true
    tol: 1.0e-07
    vicinity: soft
    use_errors: true
    gamma_times_d: [0.25, 1]
    share: [0.25, 0.5]
  Gaussian process:
    estimator: sklearn.gaussian_process.GaussianProcessClassifier
    standardize: true
    kernel: mine:kernel
folds: 3
repeats: 20
sweep:
  dataset.train_rows: [10, 20, 40]
claims:
- says: My rule errs less than fuzzy VRM
  model: my rule
  versus: fuzzy VRM
- says: It errs less than a Gaussian process
  model: my rule
  versus: Gaussian process
figure:
  y_label: diagnostic error rate
  width: 3.5
  height: 2.8

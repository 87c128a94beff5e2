# Written by vrm, which replaces this file only while the rest has the checksum 5e93ec219c6d
title: 'Claim 3: fuzzy VRM''s regression error changes little with fewer samples'
description: 'The noise-free surface of figure 4, with width and C tuned by 5-fold cross-validation. "Little"
  is read in two ways: the error grows by under half, or by under 5% of the surface''s range of 0.55.'
seed: 0
dataset:
  name: sine_surface
  points: 10
  noise: 0.0
  grid: 30
models:
  plain SVM:
    estimator: vicinal
    C: [1, 10, 100, 1000, 10000]
    epsilon: 0.001
    error_model: posterior
    fuzzifier: 2.0
    kernel: rbf
    max_iter: null
    n_neighbors: 5
    radius: none
    rho: 0.5
    solver: smo
    standardize: false
    tol: 1.0e-07
    vicinity: soft
    use_errors: true
    standardize_target: false
    sigma2: [0.03, 0.125, 0.5, 2, 8]
  VRM:
    estimator: vicinal
    C: [1, 10, 100, 1000, 10000]
    epsilon: 0.001
    error_model: posterior
    fuzzifier: 2.0
    kernel: rbf
    max_iter: null
    n_neighbors: 5
    radius: nearest
    rho: 0.5
    solver: smo
    standardize: false
    tol: 1.0e-07
    vicinity: soft
    use_errors: true
    standardize_target: false
    sigma2: [0.03, 0.125, 0.5, 2, 8]
  fuzzy VRM:
    estimator: vicinal
    C: [1, 10, 100, 1000, 10000]
    epsilon: 0.001
    error_model: posterior
    fuzzifier: 2.0
    kernel: rbf
    max_iter: null
    n_neighbors: 5
    radius: fuzzy_knn
    rho: 0.5
    solver: smo
    standardize: false
    tol: 1.0e-07
    vicinity: soft
    use_errors: true
    standardize_target: false
    sigma2: [0.03, 0.125, 0.5, 2, 8]
folds: 5
repeats: 200
sweep:
  dataset.points: [10, 20, 40]
claims:
- says: With 10 samples the error is under 1.5 times that with 40
  model: fuzzy VRM
  at:
    dataset.points: 10
  versus: fuzzy VRM
  versus_at:
    dataset.points: 40
  factor: 1.5
- says: From 40 samples to 10 the error grows by under 5% of the surface's range
  model: fuzzy VRM
  at:
    dataset.points: 10
  versus: fuzzy VRM
  versus_at:
    dataset.points: 40
  below: 0.0275

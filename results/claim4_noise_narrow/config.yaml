# Written by vrm, which replaces this file only while the rest has the checksum 3627f4ec5ab0
title: 'Claim 4, narrow kernel: fuzzy VRM resists noise better than VRM'
description: The surface of figures 5 and 6, with the only width that the paper names, sigma2 = 0.0018,
  and C tuned. The paper's N(0, 0.02) is read as a standard deviation (noise 0.02) and as a variance (noise
  0.1414).
seed: 0
dataset:
  name: sine_surface
  points: 20
  noise: 0.02
  grid: 30
models:
  plain SVM:
    estimator: vicinal
    C: [1, 10, 100, 1000, 10000]
    epsilon: 0.01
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
    sigma2: 0.0018
  VRM:
    estimator: vicinal
    C: [1, 10, 100, 1000, 10000]
    epsilon: 0.01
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
    sigma2: 0.0018
  fuzzy VRM:
    estimator: vicinal
    C: [1, 10, 100, 1000, 10000]
    epsilon: 0.01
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
    sigma2: 0.0018
folds: 5
repeats: 200
sweep:
  dataset.noise: [0.02, 0.1414]
claims:
- says: Fuzzy VRM has a lower error than VRM
  model: fuzzy VRM
  versus: VRM

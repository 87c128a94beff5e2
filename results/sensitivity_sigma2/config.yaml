# Written by vrm, which replaces this file only while the rest has the checksum 1d3c83f54bf2
title: Sensitivity to the kernel's width
description: Figure 1's problem in the unit square. The paper's sigma2 is 0.0018, for points of a scale
  that it does not give.
seed: 0
dataset:
  name: sparse14
  side: 1.0
  per_class: 7
models:
  plain SVM:
    estimator: vicinal
    C: radius_margin
    class_weight: null
    error_model: posterior
    fuzzifier: 2.0
    kernel: rbf
    max_iter: null
    n_neighbors: 5
    radius: none
    rho: auto
    solver: smo
    standardize: false
    tol: 1.0e-07
    vicinity: soft
    use_errors: true
    sigma2: 0.00045
  VRM (rho 1/2):
    estimator: vicinal
    C: radius_margin
    class_weight: null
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
    sigma2: 0.00045
  fuzzy VRM (rho 1/8):
    estimator: vicinal
    C: radius_margin
    class_weight: null
    error_model: posterior
    fuzzifier: 2.0
    kernel: rbf
    max_iter: null
    n_neighbors: 5
    radius: fuzzy_knn
    rho: 0.125
    solver: smo
    standardize: false
    tol: 1.0e-07
    vicinity: soft
    use_errors: true
    sigma2: 0.00045
  fuzzy VRM (rho 1/2):
    estimator: vicinal
    C: radius_margin
    class_weight: null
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
    sigma2: 0.00045
folds: 5
repeats: 200
sweep:
  model.sigma2: [0.00045, 0.0018, 0.0072, 0.029, 0.12, 0.46]
claims:
- says: At the paper's settings, fuzzy VRM errs less than VRM
  model: fuzzy VRM (rho 1/8)
  versus: VRM (rho 1/2)
- says: At equal rho, fuzzy VRM errs less than VRM
  model: fuzzy VRM (rho 1/2)
  versus: VRM (rho 1/2)

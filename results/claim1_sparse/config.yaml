# Written by vrm, which replaces this file only while the rest has the checksum 07ea74897a96
title: 'Claim 1: fuzzy VRM classifies 14 sparse points better than VRM'
description: The paper's settings are sigma2 = 0.0018, with rho = 1/2 for VRM and 1/8 for fuzzy VRM. It
  does not give the scale of its points, so they fill squares of three sizes. Figure 1 has side 1.
seed: 0
dataset:
  name: sparse14
  side: 0.25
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
    sigma2: 0.0018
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
    sigma2: 0.0018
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
    sigma2: 0.0018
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
    sigma2: 0.0018
folds: 5
repeats: 200
sweep:
  dataset.side: [0.25, 0.5, 1]
claims:
- says: At the paper's settings, fuzzy VRM errs less than VRM
  model: fuzzy VRM (rho 1/8)
  versus: VRM (rho 1/2)
- says: At equal rho, fuzzy VRM errs less than VRM
  model: fuzzy VRM (rho 1/2)
  versus: VRM (rho 1/2)

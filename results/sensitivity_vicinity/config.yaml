# Written by vrm, which replaces this file only while the rest has the checksum 4110a8342738
title: Soft against hard vicinities
description: 'Figure 1''s problem in the unit square. The paper prefers soft vicinities. At one rho a
  box is the smaller vicinity: its standard deviation is 0.58 of its radius.'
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
  model.vicinity: [soft, hard]
claims:
- says: At rho 1/8, fuzzy VRM errs less with soft vicinities than with hard ones
  model: fuzzy VRM (rho 1/8)
  at:
    model.vicinity: soft
  versus: fuzzy VRM (rho 1/8)
  versus_at:
    model.vicinity: hard
- says: At rho 1/2, fuzzy VRM errs less with soft vicinities than with hard ones
  model: fuzzy VRM (rho 1/2)
  at:
    model.vicinity: soft
  versus: fuzzy VRM (rho 1/2)
  versus_at:
    model.vicinity: hard

# Written by vrm, which replaces this file only while the rest has the checksum f2e73957ebb1
title: Sensitivity to C
description: Figure 1's problem in the unit square. The paper says that a few tries find a good C. That
  is taken to mean that two guesses far apart, 10 and 1000, both come within a tenth of the error with
  the bound's choice.
seed: 0
dataset:
  name: sparse14
  side: 1.0
  per_class: 7
models:
  plain SVM:
    estimator: vicinal
    C: 0.1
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
    C: 0.1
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
    C: 0.1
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
    C: 0.1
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
  model.C: [0.1, 1, 10, 100, 1000, radius_margin]
claims:
- says: A guessed C gives fuzzy VRM under 1.1 times its error with the bound's C
  model: fuzzy VRM (rho 1/8)
  at:
    model.C: 10
  versus: fuzzy VRM (rho 1/8)
  versus_at:
    model.C: radius_margin
  factor: 1.1
- says: A guessed C gives fuzzy VRM under 1.1 times its error with the bound's C
  model: fuzzy VRM (rho 1/8)
  at:
    model.C: 1000
  versus: fuzzy VRM (rho 1/8)
  versus_at:
    model.C: radius_margin
  factor: 1.1

# Written by vrm, which replaces this file only while the rest has the checksum c24603cdb8ee
title: Sensitivity to rho
description: Figure 1's problem in the unit square. The paper keeps rho within (0, 1/2], and says that
  1/2 is VRM's best.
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
    rho: 0.0625
    solver: smo
    standardize: false
    tol: 1.0e-07
    vicinity: soft
    use_errors: true
    sigma2: 0.0018
  VRM:
    estimator: vicinal
    C: radius_margin
    class_weight: null
    error_model: posterior
    fuzzifier: 2.0
    kernel: rbf
    max_iter: null
    n_neighbors: 5
    radius: nearest
    rho: 0.0625
    solver: smo
    standardize: false
    tol: 1.0e-07
    vicinity: soft
    use_errors: true
    sigma2: 0.0018
  fuzzy VRM:
    estimator: vicinal
    C: radius_margin
    class_weight: null
    error_model: posterior
    fuzzifier: 2.0
    kernel: rbf
    max_iter: null
    n_neighbors: 5
    radius: fuzzy_knn
    rho: 0.0625
    solver: smo
    standardize: false
    tol: 1.0e-07
    vicinity: soft
    use_errors: true
    sigma2: 0.0018
folds: 5
repeats: 200
sweep:
  model.rho: [0.0625, 0.125, 0.25, 0.5, 1, 2]
claims:
- says: VRM errs less at rho 1/2 than at 1/4
  model: VRM
  at:
    model.rho: 0.5
  versus: VRM
  versus_at:
    model.rho: 0.25
- says: VRM errs less at rho 1/2 than at 1, beyond the paper's range
  model: VRM
  at:
    model.rho: 0.5
  versus: VRM
  versus_at:
    model.rho: 1

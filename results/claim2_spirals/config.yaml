# Written by vrm, which replaces this file only while the rest has the checksum aa912a2a1742
title: 'Claim 2: fuzzy VRM classifies spirals well'
description: The spirals and settings of figure 2. Each draw jitters the training points; the arms are
  0.12 apart. "Well" is taken as under 5% test error. The paper makes no comparison here, so the second
  claim is ours.
seed: 0
dataset:
  name: spiral
  side: 1.0
  per_class: 50
  turns: 2.0
  jitter: 0.005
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
    rho: 0.5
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
    rho: 0.125
    solver: smo
    standardize: false
    tol: 1.0e-07
    vicinity: soft
    use_errors: true
    sigma2: 0.0018
folds: 5
repeats: 200
sweep:
  dataset.jitter: [0.005, 0.01, 0.02]
claims:
- says: Fuzzy VRM errs on under 5% of the spirals
  model: fuzzy VRM
  below: 0.05
- says: It errs less than a plain SVM
  model: fuzzy VRM
  versus: plain SVM

# Written by vrm, which replaces this file only while the rest has the checksum 08b030ffbf5f
title: 'Figure 2: fuzzy VRM on two spirals'
description: The paper states no settings for this figure, so it has the fuzzy settings of figure 1.
seed: 0
dataset:
  name: spiral
  side: 1.0
  per_class: 50
  turns: 2.0
  jitter: 0.0
models:
  fuzzy VRM, rho 1/8:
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
    solver: osqp
    standardize: false
    tol: 1.0e-07
    vicinity: soft
    use_errors: true
    sigma2: 0.0018
folds: 5
repeats: 1

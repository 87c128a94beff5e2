# Written by vrm, which replaces this file only while the rest has the checksum 6a12c5c48d21
title: 'Figure 6: VRM fitted to the same 20 noisy points'
seed: 0
dataset:
  name: sine_surface
  points: 20
  noise: 0.02
  grid: 30
models:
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
    solver: osqp
    standardize: false
    tol: 1.0e-07
    vicinity: soft
    use_errors: true
    standardize_target: false
    sigma2: [0.03, 0.125, 0.5, 2, 8]
folds: loo
repeats: 1
error_scale: 0.05

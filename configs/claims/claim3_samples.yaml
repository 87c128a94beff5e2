title: "Claim 3: fuzzy VRM's regression error changes little with fewer samples"
description: >-
  The noise-free surface of figure 4, with width and C tuned by 5-fold cross-validation. "Little" is read in two
  ways: the error grows by under half, or by under 5% of the surface's range of 0.55.
repeats: 200
dataset: {name: sine_surface}
model:
  rho: 0.5
  epsilon: 0.001
  sigma2: [0.03, 0.125, 0.5, 2, 8]
  C: [1, 10, 100, 1000, 10000]
  solver: smo
  tol: 1e-7
folds: 5  # leave-one-out, as in the figures, would take four times as long
models:
  plain SVM: {radius: none}
  VRM: {radius: nearest}
  fuzzy VRM: {radius: fuzzy_knn}
sweep:
  dataset.points: [10, 20, 40]
claims:
  - says: With 10 samples the error is under 1.5 times that with 40
    model: fuzzy VRM
    at: {dataset.points: 10}
    versus: fuzzy VRM
    versus_at: {dataset.points: 40}
    factor: 1.5
  - says: From 40 samples to 10 the error grows by under 5% of the surface's range
    model: fuzzy VRM
    at: {dataset.points: 10}
    versus: fuzzy VRM
    versus_at: {dataset.points: 40}
    below: 0.0275

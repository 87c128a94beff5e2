title: "Claim 4, narrow kernel: fuzzy VRM resists noise better than VRM"
description: >-
  The surface of figures 5 and 6, with the only width that the paper names, sigma2 = 0.0018, and C tuned.
  The paper's N(0, 0.02) is read as a standard deviation (noise 0.02) and as a variance (noise 0.1414).
repeats: 200
dataset: {name: sine_surface, points: 20}
model:
  rho: 0.5
  epsilon: 0.01
  sigma2: 0.0018
  C: [1, 10, 100, 1000, 10000]
  solver: smo
  tol: 1e-7
folds: 5  # leave-one-out, as in the figures, would take four times as long
models:
  plain SVM: {radius: none}
  VRM: {radius: nearest}
  fuzzy VRM: {radius: fuzzy_knn}
sweep:
  dataset.noise: [0.02, 0.1414]
claims:  # supported if the whole 95% confidence interval of the paired difference is below 0
  - {says: Fuzzy VRM has a lower error than VRM, model: fuzzy VRM, versus: VRM}

title: "Claim 4, tuned kernel: fuzzy VRM resists noise better than VRM"
description: >-
  The surface of figures 5 and 6, with width and C tuned by 5-fold cross-validation.
  The paper's N(0, 0.02) is read as a standard deviation (noise 0.02) and as a variance (noise 0.1414).
repeats: 200  # at noise 0.02 the effect is borderline with 200 draws; 1,000 draws confirm it
dataset: {name: sine_surface, points: 20}
model:
  rho: 0.5
  epsilon: 0.01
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
  dataset.noise: [0.02, 0.1414]
claims:  # supported if the whole 95% confidence interval of the paired difference is below 0
  - {says: Fuzzy VRM has a lower error than VRM, model: fuzzy VRM, versus: VRM}

title: "Claim 2: fuzzy VRM classifies spirals well"
description: >-
  The spirals and settings of figure 2. Each draw jitters the training points; the arms are 0.12 apart.
  "Well" is taken as under 5% test error. The paper makes no comparison here, so the second claim is ours.
repeats: 200
dataset: {name: spiral}
model: {sigma2: 0.0018, C: radius_margin, solver: smo, tol: 1e-7}
models:
  plain SVM: {radius: none}
  VRM: {radius: nearest, rho: 0.5}
  fuzzy VRM: {radius: fuzzy_knn, rho: 0.125}
sweep:
  dataset.jitter: [0.005, 0.01, 0.02]
claims:
  - {says: Fuzzy VRM errs on under 5% of the spirals, model: fuzzy VRM, below: 0.05}
  - {says: It errs less than a plain SVM, model: fuzzy VRM, versus: plain SVM}

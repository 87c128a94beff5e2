title: "Claim 1: fuzzy VRM classifies 14 sparse points better than VRM"
description: >-
  The paper's settings are sigma2 = 0.0018, with rho = 1/2 for VRM and 1/8 for fuzzy VRM. It does not give
  the scale of its points, so they fill squares of three sizes. Figure 1 has side 1.
repeats: 200
dataset: {name: sparse14}
model: {sigma2: 0.0018, C: radius_margin, solver: smo, tol: 1e-7}
models:
  plain SVM: {radius: none}
  VRM (rho 1/2): {radius: nearest, rho: 0.5}
  fuzzy VRM (rho 1/8): {radius: fuzzy_knn, rho: 0.125}
  fuzzy VRM (rho 1/2): {radius: fuzzy_knn, rho: 0.5}
sweep:
  dataset.side: [0.25, 0.5, 1]
claims:  # each is supported if the whole 95% confidence interval of the paired difference is below 0
  - says: At the paper's settings, fuzzy VRM errs less than VRM
    model: fuzzy VRM (rho 1/8)
    versus: VRM (rho 1/2)
  - says: At equal rho, fuzzy VRM errs less than VRM
    model: fuzzy VRM (rho 1/2)
    versus: VRM (rho 1/2)

title: Soft against hard vicinities
description: >-
  Figure 1's problem in the unit square. The paper prefers soft vicinities. At one rho a box is the smaller
  vicinity: its standard deviation is 0.58 of its radius.
repeats: 200
dataset: {name: sparse14}
model: {sigma2: 0.0018, C: radius_margin, solver: smo, tol: 1e-7}
models:
  plain SVM: {radius: none}
  VRM (rho 1/2): {radius: nearest, rho: 0.5}
  fuzzy VRM (rho 1/8): {radius: fuzzy_knn, rho: 0.125}
  fuzzy VRM (rho 1/2): {radius: fuzzy_knn, rho: 0.5}
sweep:
  model.vicinity: [soft, hard]
claims:
  - says: At rho 1/8, fuzzy VRM errs less with soft vicinities than with hard ones
    model: fuzzy VRM (rho 1/8)
    at: {model.vicinity: soft}
    versus: fuzzy VRM (rho 1/8)
    versus_at: {model.vicinity: hard}
  - says: At rho 1/2, fuzzy VRM errs less with soft vicinities than with hard ones
    model: fuzzy VRM (rho 1/2)
    at: {model.vicinity: soft}
    versus: fuzzy VRM (rho 1/2)
    versus_at: {model.vicinity: hard}

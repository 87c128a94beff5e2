title: Sensitivity to rho
description: >-
  Figure 1's problem in the unit square. The paper keeps rho within (0, 1/2], and says that 1/2 is VRM's best.
repeats: 200
dataset: {name: sparse14}
model: {sigma2: 0.0018, C: radius_margin, solver: smo, tol: 1e-7}
models:
  plain SVM: {radius: none}
  VRM: {radius: nearest}
  fuzzy VRM: {radius: fuzzy_knn}
sweep:
  model.rho: [0.0625, 0.125, 0.25, 0.5, 1, 2]
claims:
  - says: VRM errs less at rho 1/2 than at 1/4
    model: VRM
    at: {model.rho: 0.5}
    versus: VRM
    versus_at: {model.rho: 0.25}
  - says: VRM errs less at rho 1/2 than at 1, beyond the paper's range
    model: VRM
    at: {model.rho: 0.5}
    versus: VRM
    versus_at: {model.rho: 1}

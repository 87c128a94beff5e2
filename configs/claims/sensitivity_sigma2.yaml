title: Sensitivity to the kernel's width
description: >-
  Figure 1's problem in the unit square. The paper's sigma2 is 0.0018, for points of a scale that it does not give.
repeats: 200
dataset: {name: sparse14}
model: {sigma2: 0.0018, C: radius_margin, solver: smo, tol: 1e-7}
models:
  plain SVM: {radius: none}
  VRM (rho 1/2): {radius: nearest, rho: 0.5}
  fuzzy VRM (rho 1/8): {radius: fuzzy_knn, rho: 0.125}
  fuzzy VRM (rho 1/2): {radius: fuzzy_knn, rho: 0.5}
sweep:
  model.sigma2: [0.00045, 0.0018, 0.0072, 0.029, 0.12, 0.46]
claims:
  - says: At the paper's settings, fuzzy VRM errs less than VRM
    model: fuzzy VRM (rho 1/8)
    versus: VRM (rho 1/2)
  - says: At equal rho, fuzzy VRM errs less than VRM
    model: fuzzy VRM (rho 1/2)
    versus: VRM (rho 1/2)

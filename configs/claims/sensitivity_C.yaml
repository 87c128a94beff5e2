title: Sensitivity to C
description: >-
  Figure 1's problem in the unit square. The paper says that a few tries find a good C. That is taken to mean
  that two guesses far apart, 10 and 1000, both come within a tenth of the error with the bound's choice.
repeats: 200
dataset: {name: sparse14}
model: {sigma2: 0.0018, C: radius_margin, solver: smo, tol: 1e-7}
models:
  plain SVM: {radius: none}
  VRM (rho 1/2): {radius: nearest, rho: 0.5}
  fuzzy VRM (rho 1/8): {radius: fuzzy_knn, rho: 0.125}
  fuzzy VRM (rho 1/2): {radius: fuzzy_knn, rho: 0.5}
sweep:
  model.C: [0.1, 1, 10, 100, 1000, radius_margin]
claims:
  - &guess
    says: A guessed C gives fuzzy VRM under 1.1 times its error with the bound's C
    model: fuzzy VRM (rho 1/8)
    at: {model.C: 10}
    versus: fuzzy VRM (rho 1/8)
    versus_at: {model.C: radius_margin}
    factor: 1.1
  - {<<: *guess, at: {model.C: 1000}}

title: Soft and hard vicinities on the points of figure 1
description: One draw, to show the shapes. claims/sensitivity_vicinity.yaml compares them over many.
dataset: {name: sparse14, path: ../data/sparse14.csv}
model: {rho: 0.5, sigma2: 0.0018, C: radius_margin, solver: osqp, tol: 1e-7}
models:
  VRM, soft: {radius: nearest, vicinity: soft}  # Gaussian
  VRM, hard: {radius: nearest, vicinity: hard}  # uniform in a box
  fuzzy VRM, soft: {radius: fuzzy_knn, vicinity: soft}
  fuzzy VRM, hard: {radius: fuzzy_knn, vicinity: hard}

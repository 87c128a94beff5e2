title: "Figure 1: fuzzy VRM and VRM on 14 sparse points"
description: >-
  Panels (a) and (b) have the paper's settings; (c) and (d) are for comparison. The paper prints
  neither its points nor their scale, so these are ours, in the unit square.
dataset: {name: sparse14, path: ../data/sparse14.csv}  # the draw of seed 0
model:                  # shared by all models
  vicinity: soft
  sigma2: 0.0018        # the paper's kernel width
  C: radius_margin      # selected by the radius-margin bound
  solver: osqp
  tol: 1e-7
models:
  VRM, rho 1/2: {radius: nearest, rho: 0.5}
  fuzzy VRM, rho 1/8: {radius: fuzzy_knn, rho: 0.125}
  plain SVM: {radius: none}
  fuzzy VRM, rho 1/2: {radius: fuzzy_knn, rho: 0.5}

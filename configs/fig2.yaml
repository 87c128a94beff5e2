title: "Figure 2: fuzzy VRM on two spirals"
description: The paper states no settings for this figure, so it has the fuzzy settings of figure 1.
dataset: {name: spiral, per_class: 50, turns: 2}  # tested on 1,000 points per arm
models:
  fuzzy VRM, rho 1/8:
    vicinity: soft
    radius: fuzzy_knn
    rho: 0.125
    sigma2: 0.0018
    C: radius_margin
    solver: osqp
    tol: 1e-7

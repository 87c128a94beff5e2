title: "Figure 4: fuzzy VRM fitted to 20 points of the surface"
seed: 0
dataset: {name: sine_surface, points: 20}
models:
  fuzzy VRM:
    vicinity: soft
    radius: fuzzy_knn
    rho: 0.5
    epsilon: 0.001
    sigma2: [0.03, 0.125, 0.5, 2, 8]  # the paper states no kernel width or C: a list is tuned
    C: [1, 10, 100, 1000, 10000]
    solver: osqp
    tol: 1e-7
folds: loo  # leave-one-out cross-validation on the training points

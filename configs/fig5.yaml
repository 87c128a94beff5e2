title: "Figure 5: fuzzy VRM fitted to 20 noisy points"
seed: 0  # the points of figure 4, and the noise of figure 6
dataset: {name: sine_surface, points: 20, noise: 0.02}  # 0.02 is interpreted as a standard deviation
models:
  fuzzy VRM:
    vicinity: soft
    radius: fuzzy_knn
    rho: 0.5
    epsilon: 0.01
    sigma2: [0.03, 0.125, 0.5, 2, 8]  # the paper states no kernel width or C: a list is tuned
    C: [1, 10, 100, 1000, 10000]
    solver: osqp
    tol: 1e-7
folds: loo  # leave-one-out cross-validation on the training points
error_scale: 0.05  # the color scale of figure 6

title: "Figure 6: VRM fitted to the same 20 noisy points"
seed: 0  # the points and the noise of figure 5
dataset: {name: sine_surface, points: 20, noise: 0.02}
models:
  VRM:
    vicinity: soft
    radius: nearest
    rho: 0.5
    epsilon: 0.01
    sigma2: [0.03, 0.125, 0.5, 2, 8]  # the paper states no kernel width or C: a list is tuned
    C: [1, 10, 100, 1000, 10000]
    solver: osqp
    tol: 1e-7
folds: loo  # leave-one-out cross-validation on the training points
error_scale: 0.05  # the color scale of figure 5

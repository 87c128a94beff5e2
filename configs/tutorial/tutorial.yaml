title: A radius from the other class
repeats: 20
dataset: {name: breast_cancer, test_rows: 100}
model:
  standardize: true
  C: [1, 16, 256]
  gamma_times_d: [0.25, 1]
  tol: 1e-7
folds: 3
models:
  fuzzy VRM: {radius: fuzzy_knn, rho: [0.05, 0.1]}
  my rule: {radius: "mine:margin", share: [0.25, 0.5]}
  Gaussian process:
    estimator: sklearn.gaussian_process.GaussianProcessClassifier
    kernel: "mine:kernel"
sweep:
  dataset.train_rows: [10, 20, 40]
claims:
  - {says: My rule errs less than fuzzy VRM, model: my rule, versus: fuzzy VRM}
  - {says: It errs less than a Gaussian process, model: my rule, versus: Gaussian process}
figure: {y_label: diagnostic error rate, width: 3.5, height: 2.8}

title: "Claim 5: fuzzy VRM classifies small real samples better"
description: >-
  The paper tests no real data. These are the five real tables of classes in scikit-learn and in data/, each with 20
  training rows: as they are, and with noise of half a standard deviation in each number. All models are tuned alike,
  and both rules choose between the paper's two values of rho.
repeats: 20
dataset: {train_rows: 20, test_rows: 75}  # half of the smallest dataset
model:
  use_errors: false  # the paper's method does not use the noise level
  standardize: true
  rho: [0.125, 0.5]
  C: [1, 16, 256]
  gamma_times_d: [0.0625, 0.25, 1, 4]
  tol: 1e-7
folds: 3
models:
  tuned SVM: {radius: none, rho: auto}
  VRM: {radius: nearest}
  fuzzy VRM: {radius: fuzzy_knn}
sweep:
  dataset:
    - iris
    - wine
    - breast_cancer
    - digits
    - {name: table, path: ../../data/penguins.csv, target: species}
  dataset.noise: [0, 0.5]
claims:  # each is supported if the whole 95% confidence interval of the geometric mean ratio of errors is below 1
  - {says: Fuzzy VRM errs less than VRM, model: fuzzy VRM, versus: VRM, across_datasets: true}
  - {says: Fuzzy VRM errs less than a tuned SVM, model: fuzzy VRM, versus: tuned SVM, across_datasets: true}

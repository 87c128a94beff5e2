title: Breast cancer diagnosis from 40 training rows
description: Thirty features. Each model is tuned alike on the training rows, and tested on the other 529.
seed: 0
dataset: {name: table, path: ../data/wdbc.csv, target: diagnosis, train_rows: 40}
model:
  standardize: true
  rho: 0.1                             # the paper's 1/2 would oversmooth with 30 features
  C: [0.25, 1, 4, 16, 64, 256]         # a list is tuned by 5-fold cross-validation
  gamma_times_d: [0.0625, 0.25, 1, 4]  # gamma times the number of features
  tol: 1e-7
models:
  plain SVM: {radius: none}
  VRM: {radius: nearest}
  fuzzy VRM: {radius: fuzzy_knn}
# This is one split. For a comparison: --set repeats=50 --set dataset.test_rows=100

# Written by vrm, which replaces this file only while the rest has the checksum 3afa0c3f2298
title: 'Claim 5: fuzzy VRM classifies small real samples better'
description: 'The paper tests no real data. These are the five real tables of classes in scikit-learn
  and in data/, each with 20 training rows: as they are, and with noise of half a standard deviation in
  each number. All models are tuned alike, and both rules choose between the paper''s two values of rho.'
seed: 0
models:
  tuned SVM:
    estimator: vicinal
    C: [1, 16, 256]
    class_weight: null
    error_model: posterior
    fuzzifier: 2.0
    kernel: rbf
    max_iter: null
    n_neighbors: 5
    radius: none
    rho: auto
    solver: smo
    standardize: true
    tol: 1.0e-07
    vicinity: soft
    use_errors: false
    gamma_times_d: [0.0625, 0.25, 1, 4]
  VRM:
    estimator: vicinal
    C: [1, 16, 256]
    class_weight: null
    error_model: posterior
    fuzzifier: 2.0
    kernel: rbf
    max_iter: null
    n_neighbors: 5
    radius: nearest
    rho: [0.125, 0.5]
    solver: smo
    standardize: true
    tol: 1.0e-07
    vicinity: soft
    use_errors: false
    gamma_times_d: [0.0625, 0.25, 1, 4]
  fuzzy VRM:
    estimator: vicinal
    C: [1, 16, 256]
    class_weight: null
    error_model: posterior
    fuzzifier: 2.0
    kernel: rbf
    max_iter: null
    n_neighbors: 5
    radius: fuzzy_knn
    rho: [0.125, 0.5]
    solver: smo
    standardize: true
    tol: 1.0e-07
    vicinity: soft
    use_errors: false
    gamma_times_d: [0.0625, 0.25, 1, 4]
folds: 3
repeats: 20
sweep:
  dataset:
  - name: iris
    train_rows: 20
    test_rows: 75
    noise: 0.0
    label: iris
  - name: wine
    train_rows: 20
    test_rows: 75
    noise: 0.0
    label: wine
  - name: breast_cancer
    train_rows: 20
    test_rows: 75
    noise: 0.0
    label: breast_cancer
  - name: digits
    train_rows: 20
    test_rows: 75
    noise: 0.0
    label: digits
  - name: table
    train_rows: 20
    test_rows: 75
    noise: 0.0
    path: ../../data/penguins.csv
    dependence: auto
    target: species
    ignore: []
    keep: []
    categorical: []
    error_columns: {}
    feature: []
    censoring: {}
    ignore_case: []
    no_header: false
    missing: []
    label: penguins
  dataset.noise: [0, 0.5]
claims:
- says: Fuzzy VRM errs less than VRM
  model: fuzzy VRM
  versus: VRM
  across_datasets: true
- says: Fuzzy VRM errs less than a tuned SVM
  model: fuzzy VRM
  versus: tuned SVM
  across_datasets: true

title: Error bars as vicinities
description: >-
  Synthetic measurements of two correlated features, of which a quarter are ten times less precise.
  The test rows have error bars too.
seed: 0
dataset:
  name: table
  path: ../data/error_bars.csv
  target: phase
  train_rows: 40
  error_columns: {x: x_error, y: y_error}  # standard deviations, in each feature's units
model:
  radius: none  # so that the vicinities come from the error bars alone
  standardize: true
  C: [0.25, 1, 4, 16, 64, 256]
  gamma_times_d: [0.0625, 0.25, 1, 4]
  tol: 1e-7
models:
  errors ignored: {use_errors: false}
  errors as radii: {error_model: direct}
  posterior vicinities: {error_model: posterior}
# This is one split. For a comparison: --set repeats=50 --set dataset.test_rows=100

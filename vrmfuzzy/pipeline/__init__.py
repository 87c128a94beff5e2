"""`TableModel`, which joins an encoder and an estimator, and its cross-validated evaluation."""

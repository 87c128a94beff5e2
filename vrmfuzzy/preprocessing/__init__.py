"""Input validation, imputation, and transforms of features and targets."""

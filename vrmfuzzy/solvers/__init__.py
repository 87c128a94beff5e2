"""Solvers for the SVM dual problem and for ridge regression."""

"""Permutation importance, partial dependence, baselines, suspected outliers and extrapolation."""

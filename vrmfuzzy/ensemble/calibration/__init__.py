"""Predictive variance, conformal intervals and calibrated probabilities."""

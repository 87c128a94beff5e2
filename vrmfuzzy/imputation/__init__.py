"""Posterior distributions of inputs that are noisy, missing or censored."""

"""Gaussian process regression over vicinities."""

"""Kernels between vicinities: their formulas and the compiled loops that evaluate them."""

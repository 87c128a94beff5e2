"""Nearest-neighbor search and the rules that derive vicinity radii from it."""

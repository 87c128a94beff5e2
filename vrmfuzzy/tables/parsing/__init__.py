"""Parsing of cells and column names into typed values."""

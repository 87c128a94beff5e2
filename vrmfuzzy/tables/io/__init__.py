"""Readers for the supported file formats, and the CSV writer."""

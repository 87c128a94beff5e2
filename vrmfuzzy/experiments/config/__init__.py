"""Parsing and validation of YAML configs. Nothing in this package fits a model."""

"""Groups, splitters and cross-validation."""

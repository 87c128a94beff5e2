"""`AutoVicinalSVC` and `AutoVicinalSVR`: ensembles selected by cross-validation."""

"""`VicinalSVC`, `VicinalSVR`, and the base class of all estimators."""

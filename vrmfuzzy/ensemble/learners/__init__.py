"""The base learners of the ensemble, and their protocol."""

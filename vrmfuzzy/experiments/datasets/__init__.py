"""The dataset types that a config can name. Each samples draws, which are pairs of training and test sets."""

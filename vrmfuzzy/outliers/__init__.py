"""Outlier detection in regression targets and in single cells."""

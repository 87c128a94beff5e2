"""Tests for replicates and serial dependence among rows. See docs/estimate.md."""

"""Cross-validated search over learners and preprocessing configurations."""

"""The model file. See docs/model-file.md."""

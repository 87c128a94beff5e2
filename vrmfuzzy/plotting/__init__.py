"""The figure style and page templates that fit reports and experiment reports share."""

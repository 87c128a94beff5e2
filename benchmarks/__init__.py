"""Speed and accuracy benchmarks against other libraries. Run one with `python -m benchmarks.NAME`."""

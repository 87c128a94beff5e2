"""Statistics and verdicts from the trials, and their output as text, CSV, LaTeX, HTML and Markdown."""

"""The schema of a table: its record, its file format, and the rules that infer it."""

"""Reading of table files into typed features. The entry point is `dataset.load_table`.

Imports point down this list: dataset, encoding and notes, fitted_columns, schema, io,
 table, parsing, then names and options.
"""

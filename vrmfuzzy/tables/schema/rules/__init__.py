"""The rules that infer a schema. Each is a function of a `SchemaDraft`, and is listed in `inference.RULES`.

A rule may exclude or alter data only if a column's name and its values agree. If only one of them does, and
the result depends on the reading, it asks. Otherwise it leaves the column alone, to become a feature.
"""

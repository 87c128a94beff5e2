"""Record schemas of the model file.

Tags and keys are part of the file format, so they stay the same when a class or an attribute is renamed.
A field `attribute=("key", codec)` states both names.
"""

"""The `vrm` command: the only code that prints or sets an exit status."""

"""The entry point of `python -m vrmfuzzy`."""

from vrmfuzzy.cli.app import main

main()

"""The Jinja environment of the reports."""

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined, select_autoescape


def create_jinja_environment(package: str) -> Environment:
    """Create an environment for the templates of `package`, which may extend those of `vrmfuzzy.plotting`.

    HTML templates escape every value, and an undefined variable raises an error.
    """
    return Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader("vrmfuzzy.plotting")]),
        autoescape=select_autoescape(["html"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )

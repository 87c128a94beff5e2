"""A study's self-contained report.html, and the Markdown summary of stored results."""

import re
from base64 import b64encode
from pathlib import Path
from urllib.parse import quote

from vrmfuzzy._utils.files import write_atomically
from vrmfuzzy.exceptions import InputError
from vrmfuzzy.experiments.checking import list_convergence_warnings, read_metrics
from vrmfuzzy.experiments.config.loading import Config
from vrmfuzzy.experiments.ownership import add_checksum_header, is_generated_summary
from vrmfuzzy.experiments.report import formatting
from vrmfuzzy.experiments.values import MetricsDict
from vrmfuzzy.plotting.templating import create_jinja_environment


def _escape_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|$&~#])", r"\\\1", " ".join(text.split()))


def _render_template(name: str, **values: object) -> str:
    environment = create_jinja_environment("vrmfuzzy.experiments.report")
    environment.filters |= {"escape_markdown": _escape_markdown, "quote_url": quote}
    return environment.get_template(name).render(formatting=formatting, **values)


def render_report(config: Config, metrics: MetricsDict, png: bytes, yaml: str, failures: list[str]) -> str:
    """Render report.html, with the figure `png` and the resolved config `yaml` embedded in it."""
    problems = failures + list_convergence_warnings(metrics) + formatting.describe_duplicate_draws(metrics)
    values = {"figure": b64encode(png).decode(), "config_yaml": yaml, "problems": problems}
    return _render_template("report.html", config=config, metrics=metrics, **values)


def write_summary(configs: list[Config], results_directory: Path) -> Path:
    """Write README.md in `results_directory` from the stored metrics of `configs`, and return its path."""
    path = results_directory / "README.md"
    if not is_generated_summary(path):
        hint = "Rename it, or keep the results in a separate directory."
        raise InputError(f"{path} holds text that vrm did not write, and would be replaced. {hint}")
    runs = [(config, read_metrics(results_directory / config.name)) for config in configs]
    text = add_checksum_header(_render_template("summary.md", runs=runs), path.suffix)
    with write_atomically(path) as temporary_path:
        temporary_path.write_text(text, "utf-8", newline="\n")
    return path

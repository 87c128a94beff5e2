"""summary.tex: a study's tables as LaTeX that needs no packages. All user text is escaped."""

import re

from vrmfuzzy._utils.formatting import TextTable
from vrmfuzzy.experiments.config.loading import Config
from vrmfuzzy.experiments.report import formatting
from vrmfuzzy.experiments.values import MetricsDict

# The commands for the lowercase Greek letters, in code point order.
_GREEK_COMMANDS = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi mathit{o} pi rho varsigma "
    "sigma tau upsilon phi chi psi omega"
)
_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": "$<$", ">": "$>$", "|": "$|$", '"': r"\texttt{\char34}", "`": "{}`", "-": "-{}"}  # No ligatures.
    | {chr(code): f"$\\{name}$" for code, name in enumerate(_GREEK_COMMANDS.split(), 0x3B1)}  # From alpha.
)


def render_summary(config: Config, metrics: MetricsDict) -> str:
    """Render the tables. Only the first metric is shown unless the config lists more, to fit the page."""
    metric_names = tuple(dict.fromkeys(config.options.metrics)) or config.metric_names[:1]
    text = f"% Means of {formatting.format_draw_count(metrics)}, with 95% intervals.\n"
    text += _render_tabular(formatting.build_means_table(metrics, metric_names))
    if tables := formatting.build_cross_dataset_tables(metrics):
        text += f"% {formatting.ACROSS_DATASETS_NOTE}\n"
        text += "".join(f"\\par\\medskip\n{_render_tabular(table)}" for table in tables)
    return text


def _escape_cell(text: str) -> str:
    text = " ".join("".join(character if character.isprintable() else " " for character in text).split())
    escaped = re.sub(r"(?<![^ \[])-\{\}(?=\d)", "$-$", text.translate(_ESCAPES))  # Minus signs of numbers.
    # A leading [ or * would be parsed as an option of the previous row's line break.
    return f"{{{escaped}}}" if escaped.startswith(("[", "*")) else escaped


def _render_tabular(table: TextTable) -> str:
    header, *rows = (" & ".join(map(_escape_cell, row)) + r" \\" for row in [table.header, *table.rows])
    begin = r"\begin{tabular}{@{}" + "l" * len(table.header) + "@{}}"
    return "\n".join([begin, r"\hline", header, r"\hline", *rows, r"\hline", r"\end{tabular}", ""])

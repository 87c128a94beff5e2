"""The matplotlib style, palette and panel layout that all figures share."""

from math import ceil
from typing import Any

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.ticker import LogLocator, NullLocator

from vrmfuzzy._utils.formatting import truncate_text

StyleOptions = dict[str, Any]  # keyword arguments for matplotlib

PAGE_WIDTH = 7.0  # the full page width of a journal, in inches
# The color-blind-safe palette of Okabe and Ito (2008). Series also differ by marker.
_COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_MARKERS = "os^DvP<X>"
_MAX_DENSE_LOG_RATIO = 300  # Over a wider range, ticks at multiples of 2 and 5 would overlap.
_CJK_FONTS = ("Noto Sans CJK SC", "Noto Sans CJK JP", "Microsoft YaHei", "PingFang SC", "Arial Unicode MS")


def get_journal_style() -> StyleOptions:
    """Return rcParams for print-size figures, with the first installed CJK font as a fallback."""
    installed = {font.name for font in fontManager.ttflist}
    return {
        "font.family": ["DejaVu Sans", *[name for name in _CJK_FONTS if name in installed][:1]],
        "font.size": 8,
        "axes.titlesize": 8.5,
        "axes.titlelocation": "left",
        "axes.linewidth": 0.6,
        "xtick.major.width": 0.6,
        "ytick.major.width": 0.6,
        "legend.frameon": False,
        "text.parse_math": False,  # render a $ in a column name literally
        "savefig.dpi": 200,
        "savefig.bbox": "tight",
        "savefig.pad_inches": 0.06,
        "pdf.fonttype": 42,  # TrueType, since journals reject Type 3 fonts
    }


def get_color(index: int) -> str:
    """Return the color of series `index`, cycling through the palette."""
    return _COLORS[index % len(_COLORS)]


def get_marker(index: int) -> str:
    """Return the marker of series `index`, cycling through the markers."""
    return _MARKERS[index % len(_MARKERS)]


def format_panel_title(index: int, count: int, title: str) -> str:
    """Prefix `title` with the letter of panel `index`, such as "(a)", if `count` exceeds 1."""
    return f"({chr(ord('a') + index)}) {title}" if count > 1 else title


def create_axes_grid(figure: Figure, count: int, aspect: float, margin: float) -> list[Axes]:
    """Resize `figure` and create `count` panels with shared x and y axes.

    `aspect` is a panel's height divided by its width, and `margin` is the extra figure height in inches.
    """
    columns = 2 if count == 4 else min(count, 3)
    rows = ceil(count / columns)
    width = PAGE_WIDTH if columns > 1 else 4.6
    figure.set_size_inches(width, rows * aspect * width / columns + margin)
    axes = list(figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).flat)
    for index in range(count, len(axes)):
        axes[index].remove()
        axes[index - columns].tick_params(labelbottom=True)
    return axes[:count]


def label_outer_axes(axes: list[Axes], x: str, y: str) -> None:
    """Set the label `x` on the bottom panel of each column, and `y` on the first panel of each row."""
    columns = axes[0].get_gridspec().ncols  # type: ignore[union-attr]
    for ax in axes[-columns:]:
        ax.set_xlabel(truncate_text(x))
    for ax in axes[::columns]:
        ax.set_ylabel(truncate_text(y))


def set_decimal_log_ticks(axis: Axis) -> None:
    """Replace the default labels of a log axis, which need mathtext. The journal style disables that."""
    low, high = sorted(axis.get_view_interval())
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < _MAX_DENSE_LOG_RATIO * low else (1,)))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_locator(NullLocator())

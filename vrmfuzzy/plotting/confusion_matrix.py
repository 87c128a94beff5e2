"""The confusion matrix plot."""

import numpy as np
from matplotlib.axes import Axes
from sklearn.metrics import confusion_matrix

from vrmfuzzy._utils.formatting import truncate_text
from vrmfuzzy.targets import ClassificationTarget

_MAX_ANNOTATED_CLASSES = 12  # with more, the class names and counts would overlap


def draw_confusion_matrix(ax: Axes, y_true: ClassificationTarget, y_pred: np.ndarray) -> None:
    """Draw true classes as rows and predicted classes as columns, shaded by the fraction of each row."""
    counts = confusion_matrix(y_true.written, y_pred, labels=y_true.labels)
    fractions = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    ax.imshow(fractions, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    if len(counts) > _MAX_ANNOTATED_CLASSES:
        return
    ticks, names = np.arange(len(counts)), [truncate_text(str(label), 14) for label in y_true.labels]
    ax.set_xticks(ticks, names, rotation=90 if max(map(len, names)) * len(names) > 28 else 0)
    ax.set_yticks(ticks, names)
    for (row, column), count in np.ndenumerate(counts):
        color, size = "white" if fractions[row, column] > 0.6 else "black", 9 if len(names) < 6 else 5
        ax.text(column, row, str(count), ha="center", va="center", color=color, size=size)

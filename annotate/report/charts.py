"""The report's pictures, drawn from its tables."""

import base64
import warnings
from collections.abc import Iterator, Sequence
from itertools import groupby

import matplotlib
import numpy as np
from matplotlib.axes import Axes

from annotate.labels.spans import Span
from annotate.labels.tiers import merged
from annotate.plots import Picture, colour, literal
from annotate.report.measures import BIN, Row

TIMELINE_WIDTH = 2000
_LABELS_DRAWN = 12
_AXES = {  # the range shown, and its title
    "duration": (0, 1.5, "Duration (s)"),
    "feedback timing": (-3, 3, "Onset after the end of the others' latest unit (s)"),
    "change of speaker": (-2, 3, "Overlap or gap (s)"),
}


def _axes() -> tuple[Picture, Axes]:
    picture = Picture((5.2, 3))
    axes = picture.add_axes((0.13, 0.17, 0.84, 0.79))
    axes.spines[["top", "right"]].set_visible(False)
    return picture, axes


def _embedded(picture: Picture, axes: Axes) -> str:
    """An image cannot run scripts, whatever its labels say. The browser supplies the letters."""
    axes.legend(frameon=False)
    with matplotlib.rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently|No artists")
        return f"data:image/svg+xml;base64,{base64.b64encode(picture.render('svg')).decode()}"


def histograms(rows: Sequence[Row]) -> dict[str, str]:
    charts = {}
    for measure, (low, high, title) in _AXES.items():
        if own := [row for row in rows if row["measure"] == measure]:
            picture, axes = _axes()
            edges = np.arange(low, high + BIN, BIN if high - low < 2 else 2 * BIN)
            for label in list(dict.fromkeys(row["label"] for row in own))[:_LABELS_DRAWN]:
                filled = [row for row in own if row["label"] == label]
                centres, counts = [row["bin"] + BIN / 2 for row in filled], [row["count"] for row in filled]
                heights = np.histogram(centres, edges, weights=counts)[0]
                axes.stairs(heights, edges, fill=True, alpha=0.6, color=colour(label), label=f" {literal(label)}")
            axes.set(xlabel=title, ylabel="Count")
            charts[measure] = _embedded(picture, axes)
    return charts


def curve(rows: Sequence[Row]) -> str:
    picture, axes = _axes()
    for label, own in groupby(rows, lambda row: row["label"]):
        recall, precision = zip(*((row["recall"], row["precision"]) for row in own), strict=True)
        axes.plot(recall, precision, ".-", color=colour(label), label=f" {literal(label)}")
    axes.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1.02), ylim=(0, 1.02))
    return _embedded(picture, axes)


def timeline(tier: Sequence[Span], duration: float) -> Iterator[tuple[str, str]]:
    """Each label, speech first, with an SVG path of its stretches. What the eye cannot part is joined."""
    scale = TIMELINE_WIDTH / max(duration, 1e-3)
    for label in sorted({span.label for span in tier}, key=lambda label: (label != "speech", label)):
        spans = merged((span for span in tier if span.label == label), label, gap=1 / scale)
        yield label, "".join(f"M{s.start * scale:.1f} 0h{max(s.duration * scale, 1):.1f}" for s in spans)

"""The report's pictures, drawn from its tables."""

import base64
import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

import matplotlib
import numpy as np
from matplotlib.axes import Axes

from annotate.labels.labelling import Labelling
from annotate.labels.spans import SPEECH, Span
from annotate.labels.tiers import merged
from annotate.plots import Picture, literal
from annotate.report.measures import BINS, Row

TIMELINE_WIDTH = 2000
_AXES = {  # the range shown, the bins in a bar, and the title
    "duration": (0, 1.5, 1, "Duration (s)"),
    "feedback timing": (-3, 3, 2, "Onset after the end of the others' latest unit (s)"),
    "change of speaker": (-2, 3, 2, "Overlap or gap (s)"),
    "f0_mean": (50, 450, 1, "Mean F0 (Hz)"),
    "f0_slope": (-40, 40, 1, "Slope of F0 (semitones a second)"),
    "intensity": (30, 90, 1, "Intensity (dB)"),
}
_CHANGES = {"gap": "#3f7fd6", "overlap": "#d1497a"}
_TICK_SECONDS = (0.1, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 36_000)
_MOST_TICKS = 10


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


def bars(rows: Sequence[Row], measure: str) -> tuple[np.ndarray, np.ndarray]:
    """The heights and the edges. What lies outside the axis is counted in the bar at that end."""
    (low, high, bins, _), width = _AXES[measure], BINS[measure]
    edges = np.linspace(low, high, round((high - low) / (bins * width)) + 1)
    centres = np.clip([row["bin"] + width / 2 for row in rows], low, high)
    return np.histogram(centres, edges, weights=[row["count"] for row in rows])


def histograms(rows: Sequence[Row], colours: Mapping[str, str]) -> dict[str, str]:
    charts = {}
    for measure, (*_, title) in _AXES.items():
        if own := [row for row in rows if row["measure"] == measure]:
            picture, axes = _axes()
            for label in dict.fromkeys(row["label"] for row in own):
                heights, edges = bars([row for row in own if row["label"] == label], measure)
                colour = colours.get(label) or _CHANGES[label]
                axes.stairs(heights, edges, fill=True, alpha=0.6, color=colour, label=f" {literal(label)}")
            axes.set(xlabel=title, ylabel="Count")
            charts[measure] = _embedded(picture, axes)
    return charts


def curve(rows: Sequence[Row], colours: Mapping[str, str]) -> str:
    picture, axes = _axes()
    for label, own in groupby(rows, lambda row: row["label"]):
        recall, precision = zip(*((row["recall"], row["precision"]) for row in own), strict=True)
        axes.plot(recall, precision, ".-", color=colours.get(label), label=f" {literal(label)}")
    axes.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1.02), ylim=(0, 1.02))
    return _embedded(picture, axes)


def timeline(tier: Sequence[Span], labels: Labelling) -> Iterator[tuple[str, str]]:
    """Each label, speech first, with an SVG path of its stretches. What the eye cannot part is joined."""
    scale = TIMELINE_WIDTH / max(labels.duration - labels.start, 1e-3)
    for label in sorted({span.label for span in tier}, key=lambda label: (label != SPEECH, label)):
        spans = merged((span for span in tier if span.label == label), label, gap=1 / scale)
        yield (
            label,
            "".join(f"M{(s.start - labels.start) * scale:.1f} 0h{max(s.duration * scale, 1):.1f}" for s in spans),
        )


def ticks(labels: Labelling) -> Iterator[tuple[str, str]]:
    """Round times along a timeline: how far across each lies, and its text in minutes and seconds."""
    length = max(labels.duration - labels.start, 1e-3)
    step = next((step for step in _TICK_SECONDS if length / step <= _MOST_TICKS), _TICK_SECONDS[-1])
    for number in range(math.ceil(labels.start / step), math.floor(labels.duration / step) + 1):
        minutes, seconds = divmod(number * step, 60)
        text = f"{minutes:.0f}:{seconds:02.0f}" if step >= 1 else f"{minutes:.0f}:{seconds:04.1f}"
        yield f"{(number * step - labels.start) / length:.2%}", text

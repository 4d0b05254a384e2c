"""Pictures. Each is a matplotlib figure that shows itself in a notebook and needs no pyplot."""

from __future__ import annotations  # so that help can show the signatures without the slow imports

import io
from collections.abc import Iterable, Mapping, Sequence
from colorsys import hsv_to_rgb
from itertools import chain, count
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, to_hex
from matplotlib.figure import Figure

from annotate.audio.source import AudioLike
from annotate.labels.labelling import Labelling
from annotate.labels.spans import FEEDBACK, FILLER, FRAME_RATE, SPEECH, UNSURE
from annotate.labels.tiers import overlapping
from annotate.support.errors import InputError
from annotate.support.files import PathLike, require_output
from annotate.support.writing import write_together

# These load numba, which the report does without, so the functions that need them import them.
if TYPE_CHECKING:
    from annotate.detection.detector import Detector
    from annotate.speakers.recording import Recording
    from annotate.turns import Forecast

__all__ = ["Picture", "f0_spectrum", "joint_transitions", "labels", "selection", "turns"]

_COLOURS = {SPEECH: "#9aa5b1", FILLER: "#e08a1e", FEEDBACK: "#12968a", UNSURE: "#d9dde2"}
_OTHER_COLOURS = ("#7b61c9", "#d1497a", "#3f7fd6", "#7a9a1f", "#9c6644", "#1f2933", "#c9b400", "#58c4e8", "#b3261e")
_LEAST_SECONDS, _USUAL_SECONDS, _MOST_SECONDS = 0.05, 20, 600
_STRIP_BOTTOM, _TEXT_HEIGHT = 0.88, 0.8  # of a label's bar and of its name, as shares of the panel's height
_F0_RANGE = 35  # dB
_SEMITONES_SHOWN = 8.5  # on each side of the mean
_RAREST_TRANSITION = 1e-6


def palette(labels: Iterable[str]) -> dict[str, str]:
    """A colour of its own for each label. Past the named ones, hues follow each other by the golden angle."""
    present = sorted(set(labels), key=lambda label: (label != SPEECH, label))
    hues = (to_hex(hsv_to_rgb(0.382 * number % 1, 0.55, 0.75)) for number in count())
    spare = chain(_OTHER_COLOURS, hues)
    return {label: _COLOURS.get(label) or next(spare) for label in present}


def literal(text: str) -> str:
    """matplotlib would read what lies between dollar signs as mathematics."""
    return text.replace("$", r"\$")


def require_picture_path(path: Path, *, overwrite: bool) -> None:
    require_output(path, "a picture's name", (".png", ".svg", ".pdf"), overwrite=overwrite)


class Picture(Figure):
    """A matplotlib figure that shows itself in a notebook, and that `save` writes safely.

    Examples
    --------
    >>> import annotate
    >>> picture = annotate.plots.f0_spectrum("session.wav", end=2)
    >>> picture.suptitle("Session 1").get_text()
    'Session 1'
    """

    def render(self, kind: str) -> bytes:
        self.savefig(buffer := io.BytesIO(), format=kind)
        return buffer.getvalue()

    def _repr_png_(self) -> bytes:
        return self.render("png")

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the picture to a file.

        Parameters
        ----------
        path : str or path
            Its suffix names the format: .png, .svg or .pdf.
        overwrite : bool, optional
            Whether to replace a file that exists.

        Examples
        --------
        >>> import annotate, pathlib
        >>> annotate.plots.f0_spectrum("session.wav", end=2).save("f0.svg")
        >>> pathlib.Path("f0.svg").exists()
        True
        """
        require_picture_path(path := Path(path), overwrite=overwrite)
        write_together({path: self.render(path.suffix[1:].lower())})


def _panels(count: int, height: float, width: float = 10) -> tuple[Picture, list[Axes]]:
    picture = Picture((width, height * count + 0.5), layout="constrained")
    return picture, list(picture.subplots(count, sharex=True, squeeze=False)[:, 0])


def _stretch(start: float, end: float | None, duration: float) -> tuple[float, float]:
    end = min(start + _USUAL_SECONDS if end is None else end, duration)
    if not (start >= 0 and _LEAST_SECONDS <= end - start <= _MOST_SECONDS):
        raise InputError(f"choose a stretch of at most {_MOST_SECONDS} s within the {duration:g} s of the recording")
    return start, end


def _excerpt(audio: AudioLike, rate: float | None, start: float, end: float | None) -> tuple[Recording, range]:
    from annotate.speakers.recording import Recording

    recording = Recording.load(audio, rate=rate)
    start, end = _stretch(start, end, recording.duration)
    return recording, range(round(start * FRAME_RATE), round(end * FRAME_RATE))


def _show(axes: Axes, values: np.ndarray, frames: range, bounds: tuple[float, float], ylabel: str) -> None:
    extent = (frames.start / FRAME_RATE, frames.stop / FRAME_RATE, *bounds)
    axes.imshow(values.T, "Greys", origin="lower", aspect="auto", extent=extent, vmin=0, vmax=1)
    axes.set(ylabel=ylabel, xlim=extent[:2])


def labels(
    audio: AudioLike, annotation: Labelling, start: float = 0, end: float | None = None, *, rate: float | None = None
) -> Picture:
    """Draw each speaker's labels over their spectrogram.

    Parameters
    ----------
    audio : str, path or array of shape (samples, channels)
        The recording, with a speaker on each channel.
    annotation : Annotation
        Its labels.
    start, end : float, optional
        The stretch to show, in seconds. By default it lasts 20 s, and it may last 600 s.
    rate : int, optional
        The sample rate in hertz, if `audio` is an array.

    Returns
    -------
    Picture

    Examples
    --------
    >>> import annotate
    >>> found = annotate.Detector.load().annotate("session.wav", names=["Anna", "Bo"])
    >>> [panel.get_ylabel() for panel in annotate.plots.labels("session.wav", found, end=6).axes]
    ['Anna (Hz)', 'Bo (Hz)']
    """
    from annotate.audio.spectrogram import TOP_HERTZ, spectrogram
    from annotate.speakers.matching import match_speakers

    recording, frames = _excerpt(audio, rate, start, end)
    channels = match_speakers(annotation, recording)
    picture, panels = _panels(len(channels), 2.2)
    colours = palette(span.label for tier in annotation.tiers.values() for span in tier)
    for axes, (name, channel) in zip(panels, channels.items(), strict=True):
        speaker, tier = recording.speakers[channel], annotation.tiers[name]
        shown = spectrogram(speaker.track, frames, speaker.activity.level)
        _show(axes, shown, frames, (0, TOP_HERTZ), f"{literal(name)} (Hz)")
        for span in tier[overlapping(tier, *axes.get_xlim())]:
            axes.axvspan(span.start, span.end, _STRIP_BOTTOM, 1, facecolor=colours[span.label], edgecolor="white")
            if span.label != SPEECH:
                axes.axvspan(span.start, span.end, color=colours[span.label], alpha=0.15)
                axes.text(span.start, _TEXT_HEIGHT * TOP_HERTZ, literal(span.label), clip_on=True)
    panels[-1].set_xlabel("Time (s)")
    return picture


def f0_spectrum(audio: AudioLike, start: float = 0, end: float | None = None, *, rate: float | None = None) -> Picture:
    """Draw what the classic model sees of pitch: 17 constant-Q bins around the mean F0 of each inter-pausal unit.

    Parameters
    ----------
    audio : str, path or array of shape (samples, channels)
        The recording, with a speaker on each channel.
    start, end : float, optional
        The stretch to show, in seconds. By default it lasts 20 s, and it may last 600 s.
    rate : int, optional
        The sample rate in hertz, if `audio` is an array.

    Returns
    -------
    Picture

    Examples
    --------
    >>> import annotate
    >>> annotate.plots.f0_spectrum("session.wav", end=3).axes[0].get_ylabel()
    'A (semitones)'
    """
    from cqt_f0 import normalised_spectrum
    from cqt_f0.bank import constant_q_block

    recording, frames = _excerpt(audio, rate, start, end)
    picture, panels = _panels(len(recording.speakers), 1.8)
    for axes, speaker in zip(panels, recording.speakers, strict=True):
        whole, units = speaker.activity.whole_units(frames.start, frames.stop)
        power = normalised_spectrum(constant_q_block(speaker.track, whole), units)
        shown = power[frames.start - whole.start :][: len(frames)]
        decibels = 10 * np.log10(shown / max(shown.max(), 1e-12) + 1e-6)
        bounds = (-_SEMITONES_SHOWN, _SEMITONES_SHOWN)
        _show(axes, 1 + decibels / _F0_RANGE, frames, bounds, f"{speaker.name} (semitones)")
    panels[-1].set_xlabel("Time (s)")
    return picture


def joint_transitions(detector: Detector) -> Picture:
    """Draw the coupled chains' transition matrix. Each large block is one label of A, and holds all of B's states.

    Parameters
    ----------
    detector : Detector
        A model whose chains are coupled.

    Returns
    -------
    Picture

    Examples
    --------
    >>> import annotate
    >>> annotate.plots.joint_transitions(annotate.Detector.load("classic")).axes[0].get_xlabel()
    "To (A's label)"
    """
    matrix, names = detector.decoder.joint_matrix, [literal(n.strip() or "silence") for n in detector.decoder.labels]
    if matrix is None:
        raise InputError("this model decodes the speakers separately, so it has no joint matrix")
    picture, (axes,) = _panels(1, 6, 7.5)
    image = axes.imshow(
        np.ma.masked_equal(matrix, 0), "viridis_r", norm=LogNorm(_RAREST_TRANSITION, 1), interpolation="nearest"
    )
    edges = np.linspace(0, len(matrix), len(names) + 1) - 0.5
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks((edges[1:] + edges[:-1]) / 2, names)
        axis.set_ticks(edges, minor=True)
    axes.grid(which="minor", color="0.85")
    axes.set(xlabel="To (A's label)", ylabel="From (A's label)")
    picture.colorbar(image, label="Probability")
    return picture


def turns(forecast: Forecast, start: float = 0, end: float | None = None) -> Picture:
    """Draw each speaker's activity, their expected activity in the next second, and the decision at each pause.

    Parameters
    ----------
    forecast : Forecast
        From `TurnModel.predict`.
    start, end : float, optional
        The stretch to show, in seconds. By default it lasts 20 s, and it may last 600 s.

    Returns
    -------
    Picture

    Examples
    --------
    >>> import annotate
    >>> forecast = annotate.turns.TurnModel.load().predict("session.wav")
    >>> [panel.get_ylabel() for panel in annotate.plots.turns(forecast).axes]
    ['A', 'B']
    """
    from chmm.turns.tasks import NEXT_SECOND

    start, end = _stretch(start, end, float(forecast.times.max(initial=0)))
    shown = (forecast.times >= start) & (forecast.times <= end)
    picture, panels = _panels(2, 1.6)
    for axes, speaker, active, coming in zip(
        panels, forecast.speakers, forecast.activity, forecast.coming, strict=True
    ):
        axes.fill_between(forecast.times[shown], active[shown], step="pre", color=_COLOURS[UNSURE], label="Speaking")
        axes.plot(forecast.times[shown], coming[shown, NEXT_SECOND].mean(axis=1), label="Expected in the next second")
        for pause in (p for p in forecast.pauses if p.speaker == speaker and start <= p.decided <= end):
            axes.axvline(pause.decided, color="0.3", linestyle=":")
            axes.text(pause.decided, 1.04, pause.decision, ha="center")
        axes.set(ylabel=literal(speaker), xlim=(start, end), ylim=(0, 1))
    panels[-1].set_xlabel("Time (s)")
    picture.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2, frameon=False)
    return picture


def selection(choices: Sequence[tuple[str, Mapping[str, float]]]) -> Picture:
    """The loss after each step of a forward selection, with the other candidates in grey."""
    picture, (axes,) = _panels(1, 3.5, 7)
    for step, (_, losses) in enumerate(choices):
        axes.plot([step] * len(losses), list(losses.values()), ".", color="0.75")
    axes.plot([losses[name] for name, losses in choices], "o-")
    axes.set_xticks(range(len(choices)), [name for name, _ in choices], rotation=35, ha="right")
    axes.set(ylabel="Cross-entropy on held-out dialogues")
    return picture

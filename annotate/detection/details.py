"""What the network says about a token besides its label: its form, and where another begins right after it.

Both come from linear layers over the embedding. So a token's mean logits are the logits of its mean embedding, and
forms can be learned from one row for each token.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from annotate.detection.encoder import FRAMES_PER_STEP
from chmm.topology import runs


class Form(NamedTuple):
    label: str
    name: str


def steps_of(heard: np.ndarray, start: int, stop: int) -> slice:
    """The steps of an embedding that hold any of these frames. `heard` are the frames that its steps stand for."""
    first, last = np.searchsorted(heard, [start, stop]).tolist()
    return slice(first // FRAMES_PER_STEP, -(-last // FRAMES_PER_STEP) if last > first else 0)


@dataclass(frozen=True, eq=False)
class DetailHead:
    """Layers of shape (width + 1, columns), whose last row is the offset. A model may lack either."""

    forms: tuple[Form, ...]
    form_layer: np.ndarray  # a column for each form
    onset_layer: np.ndarray  # one column or none: the log-odds that a step of a token is its first

    @classmethod
    def empty(cls, width: int) -> DetailHead:
        nothing = np.empty((width + 1, 0), np.float32)
        return cls((), nothing, nothing)

    def fits(self, width: int) -> bool:
        has_forms = self.form_layer.shape == (width + 1, len(self.forms))
        return has_forms and self.onset_layer.shape in ((width + 1, 0), (width + 1, 1))

    @property
    def layer(self) -> np.ndarray:
        """Both layers side by side."""
        return np.hstack([self.form_layer, self.onset_layer])

    def stored(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        return {"forms": self.forms}, {"form_layer": self.form_layer, "onset_layer": self.onset_layer}

    @classmethod
    def restore(cls, header: Mapping[str, Any], arrays: Mapping[str, np.ndarray], width: int) -> DetailHead:
        if "forms" not in header:  # before format 4
            return cls.empty(width)
        forms = tuple(Form(str(label), str(name)) for label, name in header["forms"])
        return cls(forms, arrays["form_layer"].astype(np.float32), arrays["onset_layer"].astype(np.float32))


class Details(NamedTuple):
    """The details of one channel. The default is that of a scorer that gives none."""

    forms: tuple[Form, ...] = ()
    logits: np.ndarray = np.empty((0, 0), np.float32)  # (steps, the columns of `DetailHead.layer`)
    heard: np.ndarray = np.empty(0, int)  # the frames that the steps stand for

    def form(self, label: str, start: int, stop: int) -> str:
        """The likeliest form of a token over these frames. It is empty if the label has no forms."""
        columns = [column for column, form in enumerate(self.forms) if form.label == label]
        logits = self.logits[steps_of(self.heard, start, stop)]
        if not columns or not len(logits):
            return ""
        return self.forms[columns[logits[:, columns].sum(axis=0).argmax()]].name

    def onsets(self, start: int, stop: int) -> list[int]:
        """The frames from `start` to `stop` at which a token more likely begins than goes on."""
        steps = steps_of(self.heard, start, stop)
        is_onset = self.logits[steps, len(self.forms) :] > 0
        if not is_onset.any():
            return []
        firsts, _, values = runs(is_onset.ravel())
        return [
            frame for frame in self.heard[(steps.start + firsts[values]) * FRAMES_PER_STEP].tolist() if frame >= start
        ]


class Scored(NamedTuple):
    """All that a scorer says about one speaker."""

    table: np.ndarray  # float32 (frames, states): log-likelihoods
    details: Details = Details()

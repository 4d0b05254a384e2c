"""What the network learns to say about each frame: its label, a token's form, and whether a token begins there.

A *class* is a label with one of its forms. A frame's target is the set of classes that it may have, as bits, since
real corpora leave some of them open.
"""

from collections.abc import Iterable

import numpy as np

from annotate.detection.details import Form
from annotate.labels.forms import FORMS
from annotate.labels.spans import FEEDBACK, FILLER, SILENCE, SPEECH, UNSURE, Span

LABELS = (SILENCE, SPEECH, FEEDBACK, FILLER)
TOKEN_FORMS = tuple(Form(label, form) for label in (FEEDBACK, FILLER) for form in FORMS[label])
CLASSES = ((SILENCE, ""), (SPEECH, ""), *TOKEN_FORMS)

# Where each answer lies in the network's last layer
LABEL_COLUMNS = slice(0, len(LABELS))
FORM_COLUMNS = slice(len(LABELS), len(LABELS) + len(TOKEN_FORMS))
ONSET_COLUMN = FORM_COLUMNS.stop
OUTPUTS = ONSET_COLUMN + 1


def allowed(label: str, form: str = "") -> int:
    """The target of a frame with this label. An unknown form leaves all of the label's open."""
    if (label, form) in CLASSES:
        return 1 << CLASSES.index((label, form))
    return sum(1 << number for number, (own, _) in enumerate(CLASSES) if label in (own, UNSURE))


NO_TOKEN = allowed(SILENCE) | allowed(SPEECH)


def is_surely_token(targets: np.ndarray) -> np.ndarray:
    return targets & NO_TOKEN == 0


def targets_of(spans: Iterable[Span], frames: int) -> np.ndarray:
    targets = np.full(frames, allowed(SILENCE), np.uint8)
    for span in spans:
        targets[span.frames] = allowed(span.label, span.form)
    return targets

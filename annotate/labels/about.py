"""The text of the tier named "chmm", which says who the speakers are and how their labels were made."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from annotate.labels.labelling import Labelling
from annotate.labels.names import are_letters
from annotate.support.errors import InputError

FORMAT = "chmm-labels"
VERSION = 2
MAX_LABEL_HOURS = 100


class About(NamedTuple):
    speakers: Sequence[str] = ()  # the names of their tiers, in the order of the channels
    by_model: Sequence[str] = ()  # those of the tiers that began as a model's proposals
    duration: float | None = None
    model: Mapping[str, str] = {}  # this and the rest are as in `Provenance`
    run: Mapping[str, Any] = {}
    revision: int = 0

    def text(self) -> str:
        """One line of JSON, in ASCII so that it fits a file of any encoding."""
        stated = {name: value for name, value in self._asdict().items() if value}
        return json.dumps({"format": FORMAT, "version": VERSION, **stated})


def about_labelling(labelling: Labelling) -> About | None:
    """None for a person's plain labels on tiers A, B and so on, which need no explanation."""
    provenance = labelling.provenance
    if not labelling.by_model and not provenance.revision and are_letters(labelling.tiers):
        return None
    by_model = [speaker for speaker in labelling.tiers if labelling.history(speaker).by_model]
    duration = None if labelling.open_ended else float(labelling.duration)
    return About(labelling.speakers, by_model, duration, provenance.model, provenance.run, provenance.revision)


def read_about(text: str) -> About | None:
    """None if the text is not ours: a user may have a tier of their own with our name."""
    if FORMAT not in text:
        return None
    try:
        stored = json.loads(text)
        version = float(stored["version"])
        about = About(
            [str(name) for name in stored.get("speakers", ())],
            [str(name) for name in stored.get("by_model", ())],
            float(stored["duration"]) if "duration" in stored else None,
            dict(stored.get("model", {})),
            dict(stored.get("run", {})),
            int(stored.get("revision", 0)),
        )
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError) as error:
        raise InputError(
            "the text that says how its labels were made, under the name chmm, is damaged; delete it"
        ) from error
    if version != VERSION:
        raise InputError(f"is in version {version:g} of chmm's labels, not {VERSION}; upgrade chmm to read it")
    if not 0 <= (about.duration or 0) <= MAX_LABEL_HOURS * 3600:
        raise InputError(f"its length is not within the limit of {MAX_LABEL_HOURS} hours")
    return about

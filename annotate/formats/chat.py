"""TalkBank's CHAT transcripts, as tiers of utterances."""

from pathlib import Path

from annotate.formats.document import Document, by_speaker
from annotate.labels.names import words_tier
from annotate.labels.spans import Span
from annotate.support.errors import InputError, counted, import_extra
from annotate.support.files import decode


def read(path: Path, encoding: str | None) -> Document:
    """An utterance is what can be heard of it, with its fillers and repetitions."""
    text, is_guessed = decode(path, encoding)
    chat = import_extra("pylangacq", "chat").CHAT.from_strs(
        ["\n".join(text.splitlines())], parallel=False, strict=False
    )
    spoken = [line for line in chat.utterances() if line.participant]
    rows = [
        (words_tier(line.participant), Span(line.time_marks[0] / 1000, line.time_marks[1] / 1000, line.audible))
        for line in spoken
        if line.time_marks
    ]
    if not rows:
        raise InputError("none of its utterances has times; link it to its recording in CLAN, or align it")
    untimed = len(spoken) - len(rows)
    passed_over = [f"{counted(untimed, 'utterance')} without times cannot be read"] if untimed else []
    return Document(by_speaker(rows), by_speaker=True, passed_over=passed_over, is_encoding_guessed=is_guessed)

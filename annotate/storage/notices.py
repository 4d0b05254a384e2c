"""Tells the user of whatever is in a label file and was not read, or may have been misread."""

import logging
from collections.abc import Sequence
from pathlib import Path

from annotate.formats.document import Document, Tier, without_length
from annotate.support.errors import counted

ENCODING_ADVICE = "name its encoding, as in --encoding shift_jis, or save it as UTF-8"

logger = logging.getLogger(__name__)


def tell_unread(path: Path, document: Document, used: Sequence[Tier]) -> None:
    for message in document.passed_over:
        logger.warning("%s: %s", path, message)
    if dropped := [(tier, span) for tier in used for span in without_length(tier)]:
        (tier, first), count = dropped[0], counted(len(dropped), "label")
        logger.warning(
            "%s: left out %s with no length, as of a point, or before 0 s; the first is %.40r at %g s in tier %r",
            *(path, count, first.label, first.start, tier.name),
        )
    if document.is_encoding_guessed:
        texts = (text for tier in used for text in (tier.name, *(span.label for span in tier.spans)))
        if doubtful := next((text for text in texts if not text.isascii()), None):
            logger.warning(
                "%s: is not in Unicode, and was read as Western European; if %.40r is wrong, %s",
                *(path, doubtful, ENCODING_ADVICE),
            )

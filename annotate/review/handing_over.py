"""Gives a token, a stretch of talk or a whole voice to another person. That says who spoke, and is no verdict."""

from collections.abc import Sequence
from dataclasses import replace

from annotate.labels.history import joined
from annotate.labels.spans import PROPOSED, SILENCE, Span
from annotate.labels.tiers import merged, overlay, under, without
from annotate.review.decisions import EVERYTHING, Lane
from annotate.support.errors import InputError


def give(giver: Lane, taker: Lane, stretch: Span) -> tuple[Lane, Lane]:
    """Both lanes, after all that the giver says in the stretch has become the taker's.

    A token goes whole if its middle lies in the stretch, and so do rejected ones and near misses.
    """

    def parted(spans: Sequence[Span]) -> tuple[list[Span], list[Span]]:
        """Those that stay, and those that go."""
        going = [span for span in spans if stretch.start <= (span.start + span.end) / 2 <= stretch.end]
        places = {span.place for span in going}
        return [span for span in spans if span.place not in places], going

    labels = giver.labels
    staying, tokens = parted(labels.tokens)
    _require_room(taker, tokens)
    speech = [span for span in labels.spans if not labels.is_token(span)]
    kept_speech = without(speech, [stretch])
    given_speech = without(speech, kept_speech)

    old, theirs = labels.history, taker.labels.history
    ours_now, theirs_now = {}, {}
    for name in ("rejected", "proposals", "near_misses"):
        ours_now[name], going = parted(getattr(old, name))
        theirs_now[name] = overlay([*without(getattr(theirs, name), going), *going])
    if any(span.status == PROPOSED for span in (*tokens, *given_speech)) and not theirs.by_model:
        raise InputError("a model's unchecked labels cannot go on a tier that a person made")

    # Their own tokens stay as they are under the speech that they are given.
    arriving = [*without(given_speech, taker.labels.spans), *tokens]
    spans = sorted([*without(taker.labels.spans, tokens), *arriving])
    return giver.changed(sorted([*staying, *kept_speech]), **ours_now), taker.changed(spans, **theirs_now)


def merge(giver: Lane, taker: Lane) -> tuple[Lane, Lane]:
    """As `give`, for everything. Time then counts as checked only where it did for both."""
    emptied, together = give(giver, taker, EVERYTHING)
    both = joined(giver.labels, taker.labels).history
    confirmed = without(taker.confirmed, without(taker.confirmed, giver.confirmed))
    together = replace(together, confirmed=merged(confirmed, SILENCE))
    return emptied, together.changed(checked=both.checked, listened=both.listened)


def _require_room(taker: Lane, tokens: Sequence[Span]) -> None:
    for token in tokens:
        if under(taker.labels.tokens, token):
            raise InputError(f"both have a token at {token.start:.2f} s; reject one of them first")

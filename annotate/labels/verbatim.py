"""Puts the tokens that a transcript omits back into it. No word is lost, and no token is written twice.

An entry of a transcript is a word or a whole utterance. A token gets an entry of its own between timed words, which
give way to it. Within an utterance it goes into the text, at the place that the share of speech before it suggests.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import NamedTuple

from annotate.labels.forms import OTHER
from annotate.labels.spans import FEEDBACK, SPEECH, Span, is_token
from annotate.labels.tiers import SHORTEST_WORD, one_after_another, overlapping, shared_time, under
from annotate.labels.words import WordList, plain

_SLACK = 0.5  # seconds by which a transcript may misplace a token that it has
_DECIMALS = 6


class _Word(NamedTuple):
    entry: int
    position: int  # within the entry


def verbatim(entries: Sequence[Span], tier: Sequence[Span], known: WordList) -> list[Span]:
    """One speaker's transcript as a proper tier, with the tokens of their `tier`. `known` are the words for those."""
    entries, speech = one_after_another(entries), [span for span in tier if span.label == SPEECH]
    tokens = [span for span in tier if is_token(span.label)]
    written = _written(entries, tokens, speech, known)
    inserted: dict[int, list[Span]] = {}
    between = []
    for token in (token for token in tokens if token not in written):
        near = range(len(entries))[overlapping(entries, token.start, token.end)]
        home = max(near, key=lambda at: shared_time(entries[at], token), default=None)
        is_mostly_within = home is not None and 2 * shared_time(entries[home], token) > token.duration
        if home is not None and is_mostly_within and len(entries[home].label.split()) > 1:
            inserted.setdefault(home, []).append(token)
        else:
            between.append(token)
    result = [
        _with_tokens(entry, inserted[at], speech) if at in inserted else entry for at, entry in enumerate(entries)
    ]
    for token in between:
        _make_room(result, token, speech)
    return [Span(round(span.start, _DECIMALS), round(span.end, _DECIMALS), span.label) for span in result]


def spelling(token: Span) -> str:
    return f"[{token.label}]" if token.form in ("", OTHER) else token.form


def _edges(entry: Span, speech: Sequence[Span]) -> list[float]:
    """The rough times of the edges of an entry's words, which share its speech by their numbers of letters."""
    letters = list(accumulate((len(word) + 1 for word in entry.label.split()), initial=0))
    stretches = [(max(s.start, entry.start), min(s.end, entry.end)) for s in under(speech, entry)]
    if len(letters) == 2 or not stretches:
        stretches = [(entry.start, entry.end)]
    total = sum(end - start for start, end in stretches)

    def after(seconds: float) -> float:
        for start, end in stretches:
            if seconds <= end - start:
                return start + seconds
            seconds -= end - start
        return stretches[-1][1]

    return [after(total * count / letters[-1]) for count in letters]


def _written(entries: Sequence[Span], tokens: Sequence[Span], speech: Sequence[Span], known: WordList) -> set[Span]:
    """The tokens that the transcript has already. Each of its words stands for one at most, the nearest first."""
    pairs = sorted((*pair, token) for token in tokens for pair in _candidates(entries, token, speech, known))
    taken, written = set[_Word](), set[Span]()
    for _, word, token in pairs:
        if word not in taken and token not in written:
            taken.add(word)
            written.add(token)
    return written


def _candidates(
    entries: Sequence[Span], token: Span, speech: Sequence[Span], known: WordList
) -> Iterator[tuple[float, _Word]]:
    """The words that could be this token, each with how far away it is."""
    is_feedback = token.label == FEEDBACK
    alike = {*known.feedback, *known.doubtful} if is_feedback else known.fillers
    for at in range(len(entries))[overlapping(entries, token.start - _SLACK, token.end + _SLACK)]:
        entry, texts = entries[at], entries[at].label.split()
        shared = shared_time(entry, token)
        for position, (text, (start, end)) in enumerate(zip(texts, pairwise(_edges(entry, speech)), strict=True)):
            word = known.listed(text)
            # A response may be a word that no list has, and "mm" is on either list.
            is_in_its_place = len(texts) == 1 and 2 * shared > (entry.duration if is_feedback else token.duration)
            is_other_token = word in known.fillers or word in known.feedback
            is_spelled_alike = word in alike or plain(text) == plain(spelling(token))
            if is_spelled_alike or (is_in_its_place and (is_feedback or is_other_token)):
                yield abs(start + end - token.start - token.end), _Word(at, position)


def _with_tokens(utterance: Span, tokens: Sequence[Span], speech: Sequence[Span]) -> Span:
    words, edges = utterance.label.split(), _edges(utterance, speech)
    for token in reversed(tokens):
        place = min(range(len(edges)), key=lambda at: abs(2 * edges[at] - token.start - token.end))
        words.insert(place, spelling(token))
    return replace(utterance, label=" ".join(words))


def _make_room(entries: list[Span], token: Span, speech: Sequence[Span]) -> None:
    """Put the token between the words. Those that its time covers move to its edges, and a longer one is cut back."""
    covered = overlapping(entries, token.start, token.end)
    words = entries[covered]
    before = [word for word in words if _comes_before(word, token, speech)]
    after = words[len(before) :]
    first, last = min([token.start, *(w.start for w in words)]), max([token.end, *(w.end for w in words)])
    least = min(SHORTEST_WORD, (last - first) / (len(words) + 1))
    # The words on each side keep what they have outside the token, and at least a little.
    start = max(token.start, before[0].start + least * len(before)) if before else token.start
    end = min(token.end, after[-1].end - least * len(after)) if after else token.end
    if end - start < least:
        start = min(max(start, first + least * len(before)), last - least * (len(after) + 1))
        end = start + least
    left = _spread(before, min(before[0].start, start - least * len(before)), start, least) if before else []
    right = _spread(after, end, max(after[-1].end, end + least * len(after)), least) if after else []
    entries[covered] = [*left, Span(start, end, spelling(token)), *right]


def _comes_before(word: Span, token: Span, speech: Sequence[Span]) -> bool:
    if not (word.start < token.start and word.end > token.end):
        return word.start + word.end < token.start + token.end

    def spoken(start: float, end: float) -> float:
        side = Span(start, end, SPEECH)
        return sum(shared_time(span, side) for span in under(speech, side))

    # It has swallowed the token, and lies on the side with more speech. Recognisers mostly start a word too early.
    return spoken(word.start, token.start) > spoken(token.end, word.end)


def _spread(words: Sequence[Span], start: float, end: float, least: float) -> list[Span]:
    """The words from `start` to `end`, with their own edges as far as each can have the `least` length."""
    edges = [start]
    for remaining, word in zip(range(len(words) - 1, 0, -1), words, strict=False):
        edges.append(min(max(word.end, edges[-1] + least), end - least * remaining))
    return [Span(*times, word.label) for word, times in zip(words, pairwise([*edges, end]), strict=True)]

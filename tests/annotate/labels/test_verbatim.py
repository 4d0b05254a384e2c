from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotate import Span
from annotate.labels.verbatim import verbatim
from annotate.labels.words import WordList

KNOWN = WordList.of_all_languages()
TIER = [Span(0, 1, "speech"), Span(1, 1.5, "filler", form="um"), Span(1.5, 3, "speech")]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ([(0, 0.9, "so"), (1.6, 3, "we")], [(0, 0.9, "so"), (1, 1.5, "um"), (1.6, 3, "we")]),
        ([(0, 1, "so"), (1, 3, "we")], [(0, 1, "so"), (1, 1.5, "um"), (1.5, 3, "we")]),
        ([(0, 0.9, "so"), (0.9, 3, "we")], [(0, 0.9, "so"), (1, 1.5, "um"), (1.5, 3, "we")]),
        ([(0, 1.6, "so"), (1.6, 3, "we")], [(0, 1, "so"), (1, 1.5, "um"), (1.6, 3, "we")]),
        ([(1.1, 1.2, "a"), (1.2, 3, "we")], [(1.1, 1.12, "a"), (1.12, 1.5, "um"), (1.5, 3, "we")]),
        ([(0, 1, "so"), (0.7, 1.1, "Uh,"), (1.1, 3, "we")], [(0, 0.7, "so"), (0.7, 1.1, "Uh,"), (1.1, 3, "we")]),
        ([(0, 3, "So then we all went home.")], [(0, 3, "So then we um all went home.")]),
        ([(0, 3, "So, uh, then we went home.")], [(0, 3, "So, uh, then we went home.")]),
    ],
    ids=["gap", "early start", "swallowed", "swallowed late", "within", "there", "utterance", "in the utterance"],
)
def test_a_token_is_put_in_its_place_once(words, expected):
    assert [span[:3] for span in verbatim([Span(*word) for word in words], TIER, KNOWN)] == expected


def test_one_word_stands_for_one_token_and_a_response_needs_no_list():
    tier = [Span(1, 1.3, "filler"), Span(1.4, 1.7, "filler"), Span(5, 5.4, "feedback"), Span(7, 7.4, "feedback")]
    words = verbatim([Span(1.4, 1.7, "um"), Span(5, 5.5, "dobro")], tier, KNOWN)
    assert [word.label for word in words] == ["[filler]", "um", "dobro", "[feedback]"]


TIMES = st.integers(0, 150).map(lambda hundredths: hundredths / 100)


@given(times=st.lists(st.tuples(TIMES, TIMES), max_size=9), edges=st.sets(TIMES, max_size=7))
def test_no_word_is_lost_or_out_of_order_and_the_result_is_a_tier(times, edges):
    words = [Span(start, start + length / 4, f"w{n}") for n, (start, length) in enumerate(sorted(times))]
    tier = [Span(*pair, "speech" if n % 3 == 2 else "filler") for n, pair in enumerate(pairwise(sorted(edges)))]
    result = verbatim(words, tier, KNOWN)
    assert [word.label for word in result if word.label != "[filler]"] == [word.label for word in words]
    assert len(result) == len(words) + sum(span.label == "filler" for span in tier)
    assert all(word.duration > 0 for word in result)
    assert all(first.end <= second.start for first, second in pairwise(result))

from hypothesis import given
from hypothesis import strategies as st

from annotate import Span
from annotate.labels.spans import frame_mask
from annotate.labels.tiers import merged, paint, without

STROKES = st.lists(st.tuples(st.integers(0, 40), st.integers(1, 20), st.sampled_from(["", "a", "b"])))


def spans(strokes):
    return [Span(start / 100, (start + length) / 100, label) for start, length, label in strokes]


@given(STROKES)
def test_painting_agrees_with_frames(strokes):
    tier, frames = [], [""] * 60
    for span in spans(strokes):
        paint(tier, span)
        frames[span.frames] = [span.label] * round(100 * span.duration)
    assert tier == sorted(tier)
    assert frame_mask((s for s in tier if s.label == "a"), 60).tolist() == [label == "a" for label in frames]
    assert round(100 * sum(span.duration for span in tier)) == sum(map(bool, frames))


@given(STROKES, STROKES)
def test_merging_and_cutting_agree_with_frames(strokes, holes):
    tier, covered, cut = merged(spans(strokes), "x"), frame_mask(spans(strokes), 60), frame_mask(spans(holes), 60)
    assert round(100 * sum(span.duration for span in tier)) == covered.sum()
    assert frame_mask(without(tier, spans(holes)), 60).tolist() == (covered & ~cut).tolist()


def test_a_token_unpacks_into_four_values_whatever_else_it_carries():
    start, end, label, confidence = Span(1, 2, "filler", 0.5, form="um", note="odd", status="accepted")
    assert (start, end, label, confidence) == (1, 2, "filler", 0.5)

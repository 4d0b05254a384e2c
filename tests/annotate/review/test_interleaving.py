"""Keys in two tabs and edits in another program, in a seeded random order."""

import random
from dataclasses import replace

import pytest

from annotate import Scheme, Span
from annotate.review.session import Session
from tests.annotate.review.proposals import edit_elsewhere, proposed, token

VERDICTS = {"Enter": "accepted", "u": "accepted", "b": "accepted", "x": "rejected", "1": "rejected", "3": "rejected"}
KEYS = [*VERDICTS, "ArrowLeft", "ArrowLeft", "ArrowRight", "q", "p", "l", "k", "z", "note"]
ROWS = "[...document.querySelectorAll('#queue li')].map((row) => [row.classList[0], ...[...row.children].slice(1, 4).map((cell) => cell.textContent)])"  # noqa: E501


def in_file(path):
    """Each item by its second of the recording. No edit moves one out of its second."""
    lanes = Session(path, Scheme()).lanes
    items = [(name, item) for name, lane in lanes.items() for item in lane.items() if item.status != "near miss"]
    assert len({int(item.start) for _, item in items}) == len(items)
    assert not any(lane.labels.history.lost for lane in lanes.values())
    return {int(item.start): (name, replace(item, confidence=None)) for name, item in items}


def shown_second(tab):
    facts = tab.text("facts").split("  ·  ")
    return int(facts[1][2:4]) if facts[0].startswith("Speaker") else None


def edit_in_praat(path, rng):
    """Move or delete a token, if there is any."""
    if tokens := [own for own in in_file(path).values() if own[1].status != "rejected"]:
        name, old = rng.choice(tokens)
        new = [Span(old.start, round(old.end - 0.02, 3), old.label)] if rng.random() < 0.7 else []
        edit_elsewhere(path, name, lambda spans: [span for span in spans if span.place != old.place] + new)


@pytest.mark.parametrize(("seed", "suffix"), [(0, ".TextGrid"), (1, ".eaf")])
def test_the_file_and_the_pages_agree_and_nothing_is_lost(open_page, tmp_path, seed, suffix):
    rng, path = random.Random(seed), tmp_path / f"x{suffix}"
    tokens = [token(second + 0.15, second + 0.45, "filler", 0.5) for second in range(11)]
    proposed({"A": tokens[::2], "B": tokens[1::2]}).save(path)
    tabs = [first := open_page(path), open_page(beside=first)]
    undoable, saved = [], 0  # the tab and the earlier state of each change since the last one from outside

    for step in range(90):
        tab, key, before = rng.choice(tabs), rng.choice(KEYS), in_file(path)
        if rng.random() < 0.1:
            edit_in_praat(path, rng)
            undoable = undoable if in_file(path) == before else []
            continue
        second, contents = shown_second(tab), path.read_bytes()
        if key == "note":
            tab.press(*(["n", "End", str(step % 10), "Enter"] if second is not None else []))
        else:
            tab.press(key)
        after, is_saved = in_file(path), path.read_bytes() != contents

        if key == "z":
            assert is_saved == (bool(undoable) and undoable[-1][0] is tab)
            assert after == (undoable.pop()[1] if is_saved else before)
            continue
        assert {n: after[n] for n in after if n != second} == {n: before[n] for n in before if n != second}
        if not is_saved:
            assert key not in VERDICTS or second is None or tab.text("saved") == "Not saved"
            continue
        undoable.append((tab, before))
        saved += 1
        old, new = before[second][1], after[second][1]
        assert new.status == VERDICTS.get(key, old.status)
        assert new.note.endswith(str(step % 10)) if key == "note" else new.note == old.note

        tab.come_back()
        rows = [[item.status, name, f"0:{n:02}", item.form or item.label] for n, (name, item) in sorted(after.items())]
        assert tab.page.evaluate(ROWS) == rows
    assert saved > 20

"""What a transcript or a diarisation says of a recording."""

from collections.abc import Mapping
from typing import NamedTuple

from annotate.labels.spans import SPEECH, Span, Tiers
from annotate.labels.tiers import merged, overlapping, shared_time

NOBODY_NAMED = ""  # stands for the speaker where a transcript names none


class Transcript(NamedTuple):
    talk: Tiers  # when each of the named speakers talks, in the order in which they first do
    words: Tiers  # each span is a word or an utterance. They are in order, but may overlap or have no length

    def words_of(self, tiers: Tiers, names: Mapping[str, str]) -> dict[str, list[Span]]:
        """The words of each of a recording's `tiers`. `names` gives the tier of each of the transcript's speakers.

        Any other word goes to the tier with the most talk at that time, or else with the nearest.
        """
        talk = {name: merged(spans, SPEECH) for name, spans in tiers.items()}

        def nearness(name: str, word: Span) -> float:
            own = talk[name]
            under = overlapping(own, word.start, word.end)
            if under.stop > under.start:
                return sum(shared_time(span, word) for span in own[under])
            beside = own[max(under.start - 1, 0) : under.start + 1]
            return max((shared_time(span, word) for span in beside), default=-float("inf"))

        words: dict[str, list[Span]] = {name: [] for name in tiers}
        for speaker, own in self.words.items():
            for word in own:
                words[names.get(speaker) or max(tiers, key=lambda name: nearness(name, word))].append(word)
        return {name: sorted(own, key=lambda word: word.start) for name, own in words.items()}

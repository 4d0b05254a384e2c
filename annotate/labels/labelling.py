"""All the labels of one recording, in memory. `annotate.Annotation` adds loading and saving to this."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from annotate.labels.history import History, Provenance, SpeakerLabels
from annotate.labels.origins import Origins
from annotate.labels.spans import SPEECH, UNSURE, Span, Tiers, is_token
from annotate.labels.tiers import overlay, without


@dataclass(frozen=True)
class Labelling:
    """Each speaker's spans, and how they came about. `annotate.Annotation` describes the fields."""

    tiers: Tiers
    duration: float
    provenance: Provenance = field(default_factory=Provenance)
    media: Sequence[Path] = ()
    open_ended: bool = False
    other_tiers: Tiers = field(default_factory=dict)
    # The file's form tiers as they were. A transcribed one has a span for each word, and not for each token.
    written_forms: Tiers = field(default_factory=dict, compare=False, repr=False, kw_only=True)
    start: float = field(default=0, kw_only=True)  # where the labels begin to apply, if they are of an excerpt
    words: Tiers = field(default_factory=dict, compare=False, repr=False, kw_only=True)  # each speaker's, if it has any
    origins: Origins = field(default=Origins(), compare=False, repr=False, kw_only=True)  # of the media
    recording: str = field(default="", compare=False, repr=False, kw_only=True)  # its name, which RTTM states

    @property
    def speakers(self) -> list[str]:
        """The speakers' names, in the order of their tiers."""
        return list(self.tiers)

    def tokens(self, speaker: str) -> list[Span]:
        """List one speaker's fillers, feedback and other tokens.

        Parameters
        ----------
        speaker : str
            One of `speakers`.

        Returns
        -------
        list of Span
            The speaker's spans that are neither speech nor ?, in order of time.

        Examples
        --------
        >>> import annotate
        >>> labels = annotate.Annotation.load("corpus/talk0.TextGrid")
        >>> [token.label for token in labels.tokens("A")]
        ['filler', 'filler', 'feedback']
        """
        return [span for span in self.tiers[speaker] if is_token(span.label)]

    @property
    def marks_speech(self) -> bool:
        """Whether speech is marked, as a model always does. If not, unlabelled time may be speech too."""
        by_model = any(history.by_model for history in self.provenance.histories.values())
        return by_model or any(span.label == SPEECH for spans in self.tiers.values() for span in spans)

    def forms(self, speaker: str) -> Sequence[Span]:
        """The speaker's tier of forms, in which each span's label is a form."""
        from_tokens = (Span(token.start, token.end, token.form) for token in self.tokens(speaker) if token.form)
        return self.written_forms.get(speaker) or list(from_tokens)

    def history(self, speaker: str) -> History:
        history = self.provenance.histories.get(speaker, History())
        # Proposals that a program has copied into a new annotation are proposals still.
        if not history.by_model and not all(span.checked for span in self.tiers[speaker]):
            return replace(history, by_model=True, proposals=[t for t in self.tokens(speaker) if not t.checked])
        return history

    def of(self, speaker: str) -> SpeakerLabels:
        return SpeakerLabels(self.tiers[speaker], self.history(speaker)).settled()

    @property
    def by_model(self) -> bool:
        """Whether any speaker's labels began as a model's proposals."""
        return any(self.history(speaker).by_model for speaker in self.tiers)

    def trusted(self, *, all_checked: bool = False, listened_only: bool = False) -> Self:
        """Keep only what a person made or checked. The rest of a model's labels becomes ?.

        `all_checked` takes the user's word that all of it was checked. `listened_only` keeps only the stretches that
        were listened through, which are the only ones that show what the model missed.
        """
        if all_checked:
            tiers = {speaker: [replace(span, status="") for span in spans] for speaker, spans in self.tiers.items()}
            return replace(self, tiers=tiers, provenance=Provenance())
        tiers = {speaker: list(spans) for speaker, spans in self.tiers.items()}
        forms = dict(self.written_forms)
        for speaker in tiers:
            own = self.of(speaker)
            if not own.history.by_model:
                continue
            unchecked = without([Span(0, self.duration, UNSURE)], own.vouched)
            if listened_only:
                unchecked = overlay([*unchecked, *without([Span(0, self.duration, UNSURE)], own.history.listened)])
            tiers[speaker] = sorted([*without(own.spans, unchecked), *unchecked])
            forms[speaker] = without(self.forms(speaker), unchecked)
        return replace(self, tiers=tiers, written_forms=forms)

    @property
    def holds_human_work(self) -> bool:
        """Whether a person made or checked any of it."""
        return not self.tiers or any(not own.history.by_model or own.vouched for own in map(self.of, self.tiers))

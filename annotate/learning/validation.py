"""What training would use of a corpus, and all that is wrong with it."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from annotate.corpus.label_sets import labels_in
from annotate.corpus.pairing import Corpus, Entry, folders_of, survey
from annotate.labels.labelling import Labelling
from annotate.labels.scheme import Scheme
from annotate.labels.spans import SILENCE, SPEECH, UNSURE
from annotate.learning.alignment import Evidence
from annotate.learning.misalignment import misalignments
from annotate.learning.references import UNCHECKED, on_one_tier, tiers_by_channel, weigh_labels
from annotate.learning.repeats import Identity, find_copies
from annotate.learning.training_data import MAX_LABELS, fingerprint_of
from annotate.speakers.matching import is_mix_of_several
from annotate.speakers.recording import Recording
from annotate.speakers.synchronising import as_labelled
from annotate.storage.label_file import LabelFile
from annotate.support.errors import InputError, counted, describe
from annotate.support.progress import map_with_progress


class Inventory(NamedTuple):
    """What `validate` found. The first two are tables, with a dictionary for each row."""

    recordings: list[dict[str, Any]]  # the usable ones, with their speakers, minutes and tokens
    labels: list[dict[str, Any]]  # each label's count and minutes
    notes: list[str]  # about what is passed over
    problems: list[str]  # what would stop training, or mislead it


@dataclass
class _Finding:
    entry: Entry
    usable: Labelling | None = None  # what would be learned from
    identity: Identity | None = None
    evidence: Evidence | None = None
    seconds: float = 0
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def validate(corpus: Corpus, scheme: Scheme | None = None, *, all_checked: bool = False) -> Inventory:
    """Read every label file of a corpus and its audio, and list what training would use and all that is wrong.

    Parameters
    ----------
    corpus : str or path, or a list of these
        Folders of audio files beside label files of the same names.
    scheme : Scheme, optional
        How the corpus is laid out, if not in chmm's own way.
    all_checked : bool, optional
        Whether to take a model's labels for true even where nobody is on record as having checked them.

    Returns
    -------
    Inventory
        The tables `recordings` and `labels`, and the lists of messages `notes` and `problems`.

    Examples
    --------
    >>> import annotate
    >>> inventory = annotate.validate("corpus/")
    >>> len(inventory.recordings), inventory.problems
    (4, [])
    """
    layout = scheme or Scheme()
    surveys = [survey(folder, layout) for folder in folders_of(corpus)]
    entries = [entry for found in surveys for entry in found.entries]
    findings = map_with_progress(lambda entry: _examine(entry, layout, all_checked), entries, "Checking the recordings")
    usable = [finding for finding in findings if finding.identity]
    for position, message in find_copies([finding.identity for finding in usable if finding.identity]).items():
        usable[position].usable = None
        usable[position].notes.append(message)
    causes = misalignments({finding.entry.labels: finding.evidence for finding in findings if finding.usable})
    for finding in findings:
        if not causes.keys().isdisjoint((finding.entry.labels, *finding.entry.labels.parents)):
            finding.usable = None
    labels = _label_rows([finding.usable for finding in findings if finding.usable])
    notes = [note for found in surveys for note in found.unused] + [note for found in findings for note in found.notes]
    problems = [p for found in surveys for p in found.problems] + [p for found in findings for p in found.problems]
    problems += [f"{place}: {cause}" for place, cause in causes.items()]
    classes = {SILENCE, SPEECH, *(row["label"] for row in labels)} - {UNSURE}
    if len(classes) > MAX_LABELS:
        problems.append(f"the corpus has {len(classes)} labels, and the limit for training is {MAX_LABELS}")
    return Inventory([_recording_row(f, f.usable) for f in findings if f.usable], labels, notes, problems)


def _examine(entry: Entry, scheme: Scheme, all_checked: bool) -> _Finding:
    """The labels and the audio are each read even if the other cannot be, so that one run shows every problem."""
    finding, labelling, recording = _Finding(entry), None, None
    try:
        file = LabelFile(entry.labels, scheme)
        labelling = entry.load(scheme) if entry.partner_labels else file.labelling
        _note_on_labels(file, finding)
    except (InputError, OSError) as error:
        finding.problems.append(describe(error))
    try:
        source = as_labelled(entry.source, labelling.provenance, labelling.origins) if labelling else entry.source
        recording = Recording.read(source)
    except (InputError, OSError) as error:
        finding.problems.append(describe(error))
    if not labelling or not recording:
        return finding
    heard = labelling
    if is_mix_of_several(labelling, recording):
        heard, recording = on_one_tier(labelling), recording.only_mix()
    try:
        tiers = tiers_by_channel(heard, recording)
    except InputError as error:
        finding.problems.append(f"{entry.labels}: {error}")
        return finding
    for name, speaker in zip(tiers, recording.speakers, strict=True):
        if name is None:
            finding.notes.append(f"{entry.labels}: has no tier for speaker {speaker.name}, who is not learned from")
    if all_checked or labelling.holds_human_work:
        finding.usable = labelling.trusted(all_checked=all_checked)
        finding.identity = Identity(str(entry.source.audio), fingerprint_of(recording), recording.frames)
        finding.evidence = weigh_labels(heard, tiers, recording)
        finding.seconds = recording.duration
    else:
        finding.notes.append(f"{entry.labels}: not used, as it {UNCHECKED}")
    return finding


def _note_on_labels(file: LabelFile, finding: _Finding) -> None:
    if unknown := file.scheme.unknown_notice(labels_in([file.labelling])):
        finding.problems.append(f"{file.path}: {unknown}")
    if lost := sum(len(history.lost) for history in file.labelling.provenance.histories.values()):
        finding.problems.append(
            f"{file.path}: an older copy has undone {counted(lost, 'decision')}; `chmm review` offers them again"
        )
    if unused := file.unused_tiers:
        finding.notes.append(f"{file.path}: tiers not used: {', '.join(map(repr, unused))}; --tier NAME=A maps one")


def _recording_row(finding: _Finding, labelling: Labelling) -> dict[str, Any]:
    return {
        "audio": str(finding.entry.source.audio),
        "labels": finding.entry.labels.name,
        "speakers": len(labelling.tiers),
        "minutes": finding.seconds / 60,
        "tokens": sum(len(labelling.tokens(speaker)) for speaker in labelling.tiers),
    }


def _label_rows(labellings: list[Labelling]) -> list[dict[str, Any]]:
    counts, seconds = Counter[str](), defaultdict[str, float](float)
    for span in (span for labelling in labellings for spans in labelling.tiers.values() for span in spans):
        counts[span.label] += 1
        seconds[span.label] += span.duration
    return [{"label": label, "count": count, "minutes": seconds[label] / 60} for label, count in counts.most_common()]

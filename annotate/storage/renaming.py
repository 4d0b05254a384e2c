"""Renames, removes and adds speakers within a label file, along with the further tiers that belong to them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from annotate.formats.document import Edit, Tier
from annotate.formats.further_tiers import about_spans
from annotate.formats.kinds import writer
from annotate.labels.about import About
from annotate.labels.history import History, SpeakerLabels
from annotate.labels.names import STATUS, fold, layer_name, layer_of, words_tier
from annotate.storage import sidecar
from annotate.storage.editing import own_layers, own_words
from annotate.storage.label_file import LabelFile
from annotate.support.errors import InputError, naming


def with_speakers(file: LabelFile, names: Mapping[str, str | None], added: Sequence[str] = ()) -> tuple[bytes, bytes]:
    """The contents of the label file and of its sidecar, as the next revision. Review must have saved it before.

    `names` gives some of the tiers, by name, a new one, or None to remove them. The `added` tiers are empty.
    """
    assert file.about
    provenance = replace(file.provenance, revision=file.provenance.revision + 1)
    # Nobody has listened for a new speaker's tokens, so their tier is as unchecked as the model's.
    blank = SpeakerLabels([], History(by_model=bool(file.about.by_model)))

    def renamed[Value](by_name: Mapping[str, Value], new_value: Value) -> dict[str, Value]:
        kept = {new: value for name, value in by_name.items() if (new := names.get(name, name))}
        return kept | dict.fromkeys(added, new_value)

    with naming(file.path):
        if file.document.rewrite:
            listed = file.about.speakers or [file.document.tiers[p].name.strip() for p in file.chosen_positions]
            speakers, by_model = (list(renamed(dict.fromkeys(own), None)) for own in (listed, file.about.by_model))
            about = file.about._replace(
                speakers=speakers, by_model=by_model if blank.history.by_model else [], revision=provenance.revision
            )
            contents = file.document.rewrite(_edit(file, names, added, about))
        else:
            old = file.labelling
            histories = renamed({speaker: old.history(speaker) for speaker in old.tiers}, blank.history)
            others = {words_tier(names.get(who) or who): own for who, own in old.words.items() if old.other_tiers}
            new = replace(
                old,
                other_tiers=others,
                tiers=renamed(old.tiers, []),
                provenance=replace(provenance, histories=histories),
                written_forms={},
            )
            contents = writer(file.path)(new, file.path)
    notes = renamed(file.sidecar.tiers if file.sidecar else {}, sidecar.notes_on(blank))
    return contents, sidecar.render(sidecar.Sidecar(provenance, notes, file.stated_duration or 0))


def _edit(file: LabelFile, names: Mapping[str, str | None], added: Sequence[str], about: About) -> Edit:
    tiers = file.document.tiers
    new_names: dict[int, str | None] = {}
    for position, tier in enumerate(tiers):
        if (old := tier.name.strip()) in names:
            new = new_names[position] = names[old]
            # The words of a speaker who is merged away stay under the old name, so that none is lost.
            for place in own_layers(file, position) + (own_words(file, position) if new else []):
                new_names[place] = new and layer_name(new, layer_of(tiers[place].name) or STATUS)
    new_tiers = [Tier(name, []) for name in added]
    new_tiers += [Tier(layer_name(name, STATUS), []) for name in added if name in about.by_model]

    taken = {fold(tier.name) for position, tier in enumerate(tiers) if position not in new_names}
    for name in (*filter(None, new_names.values()), *(tier.name for tier in new_tiers)):
        if fold(name) in taken:
            raise InputError(f"already has a tier named {name!r}")

    assert file.about_position is not None
    (whole,) = (span for span in tiers[file.about_position].spans if span.label)
    changed = {position: None for position, name in new_names.items() if not name}
    renamed = {position: name for position, name in new_names.items() if name}
    return Edit({**changed, file.about_position: about_spans(about, whole.start, whole.end)}, new_tiers, renamed)

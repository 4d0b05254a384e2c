"""Adds a model's tiers to a TextGrid or an ELAN file of the user's."""

from dataclasses import replace
from pathlib import Path

from annotate.formats.further_tiers import all_tiers
from annotate.labels.about import About
from annotate.labels.labelling import Labelling
from annotate.labels.names import ABOUT_TIER, ADDED_PREFIX, LETTERS, STATUS, are_letters, fold, layer_name
from annotate.labels.spans import DETAILS
from annotate.storage import saving, sidecar
from annotate.storage.editing import Editor, own_layers, own_words, recorded_positions
from annotate.storage.label_file import LabelFile
from annotate.storage.offsets import onto_clock
from annotate.support.errors import InputError, naming
from annotate.support.files import require_writable


def require_addable(path: Path, *, overwrite: bool) -> LabelFile:
    require_writable(path, overwrite=True)
    file = LabelFile(path)
    if not file.document.rewrite:
        raise InputError(f"{path}: tiers can be added only to a TextGrid or an ELAN file")
    if file.made_by_model and not overwrite:
        raise InputError(f"{path}: already has chmm's tiers; pass --overwrite to replace those")
    return file


def add(labelling: Labelling, path: Path, *, overwrite: bool) -> None:
    if not path.exists():
        saving.save(labelling, path, overwrite=overwrite)
        return
    file = require_addable(path, overwrite=overwrite)
    assert file.document.rewrite
    earlier = file.made_by_model
    replaced = [
        place for position in earlier for place in (position, *own_layers(file, position), *own_words(file, position))
    ]
    added = _renamed(onto_clock(labelling, file.document.origins, path), _free_prefix(labelling, file, replaced))
    # The user's own tiers may have been reviewed. What only the sidecar knew of that now goes into the file.
    reviewed = {p: file.tier_labels(p) for p in recorded_positions(file) if file.ledgers[p].notes and p not in earlier}
    reviewed = {position: labels for position, labels in reviewed.items() if not labels.history.by_model}
    provenance = replace(added.provenance, revision=file.provenance.revision)
    by_model = [speaker for speaker in added.tiers if added.history(speaker).by_model]

    with naming(path):
        editor = Editor(file)
        editor.replace_tiers(replaced, [tier for tier in all_tiers(added) if tier.name != ABOUT_TIER])
        for position, labels in reviewed.items():
            editor.change_speaker(position, labels)
        editor.set_about(
            About(added.speakers, by_model, added.duration, provenance.model, provenance.run, provenance.revision)
        )
        contents = file.document.rewrite(editor.edit)
    notes = {speaker: sidecar.notes_on(added.of(speaker)) for speaker in added.tiers}
    notes |= {file.ledger_name(position): sidecar.notes_on(labels) for position, labels in reviewed.items()}
    if earlier or _has_stray_decisions(file, set(notes)):
        saving.keep_any_work(path)
    saving.store(path, contents, sidecar.Sidecar(provenance, notes, added.duration))


def _has_stray_decisions(file: LabelFile, kept: set[str]) -> bool:
    """Whether there is a sidecar with anything that the new one will not have."""
    if not file.sidecar:
        return sidecar.path_for(file.path).exists()
    present = {tier.name.strip() for tier in file.document.tiers}
    return any(notes.marks and name not in kept & present for name, notes in file.sidecar.tiers.items())


def _free_prefix(labelling: Labelling, file: LabelFile, replaced: list[int]) -> str:
    """Nothing, or "chmm " as many times as it takes to keep our tiers apart from the user's."""
    taken = {fold(tier.name) for position, tier in enumerate(file.document.tiers) if position not in replaced}
    # A and B go together: our A beside the user's B would be read as one conversation.
    speakers = {*labelling.tiers, *LETTERS[:2]} if are_letters(labelling.tiers) else set(labelling.tiers)
    names = [*speakers, *(layer_name(speaker, layer) for speaker in speakers for layer in (*DETAILS, STATUS))]
    names += labelling.other_tiers
    prefix = ""
    while any(fold(prefix + name) in taken for name in names):
        prefix += ADDED_PREFIX
    return prefix


def _renamed(labelling: Labelling, prefix: str) -> Labelling:
    histories = {prefix + speaker: labelling.history(speaker) for speaker in labelling.tiers}
    tiers = {prefix + speaker: spans for speaker, spans in labelling.tiers.items()}
    others = {prefix + name: spans for name, spans in labelling.other_tiers.items()}
    return replace(
        labelling, tiers=tiers, other_tiers=others, provenance=replace(labelling.provenance, histories=histories)
    )

"""A report's tables, and its files."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import jinja2

from annotate.corpus.label_sets import labels_in
from annotate.corpus.people import People
from annotate.labels.labelling import Labelling
from annotate.learning.outcomes import CrossValidation
from annotate.metrics.counts import as_row
from annotate.metrics.evaluation import score_pairs
from annotate.metrics.scoring import with_voices_matched
from annotate.plots import palette
from annotate.report import charts, comparisons, measures, rates, tokens
from annotate.report.checking import checked_part
from annotate.report.measures import Annotations, Prosody, Row
from annotate.support.errors import InputError, counted
from annotate.support.files import PathLike, require_not_input, require_writable
from annotate.support.tables import columns_of, for_excel
from annotate.support.writing import write_together

_SCORES = ("label", "measure", "f", "precision", "recall", "true", "found")
TABLES = {  # with the columns that each has even when it is empty
    "tokens": tokens.COLUMNS,
    "recordings": ("recording", "speaker", "person", "label", *rates.RATES),
    "people": ("person", "label", "recordings", *rates.RATES),
    "forms": ("person", "label", "form", "share", *rates.RATES),
    "prosody": ("person", "label", "form", "tokens", *measures.PROSODY),
    "changes": ("recording", "time", "to_speaker", "offset"),
    "summary": ("measure", "label", "count", "mean", "quartile_1", "median", "quartile_3"),
    "histograms": ("measure", "label", "bin", "count"),
    "agreement": ("label", "kappa", "event_f", "first_coder", "second_coder", "recordings"),
    "scores": _SCORES,
    "person_scores": ("person", *_SCORES),
    "confusion": ("reference",),
    "precision_recall": ("label", "threshold", "precision", "recall", "f"),
}


def _comparable(first: Labelling, second: Labelling) -> tuple[Labelling, Labelling]:
    if len(second.tiers) == 1 < len(first.tiers):  # it is the first that may have to be merged
        return with_voices_matched(second, first), second
    return first, with_voices_matched(first, second)


def _table_path(page: Path, table: str) -> Path:
    return page.with_name(f"{page.stem}.{table}.csv")


def report_files(path: Path) -> list[Path]:
    """The page, and all the tables that may go with it."""
    return [path, *(_table_path(path, table) for table in TABLES)]


def require_report_path(path: Path, *, overwrite: bool, inputs: Sequence[PathLike | None] = ()) -> None:
    """Refuse a page that may not be written, or any of whose tables may not, or that would replace an input."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path}: a report's name must end in .html")
    for file in report_files(path):
        require_not_input(file, inputs)
        require_writable(file, overwrite=overwrite)


def _overview(annotations: Annotations, rows: Sequence[Row], *, checked_only: bool) -> Iterator[str]:
    """Sentences on how much there is, and how much of it is checked."""
    size = counted(len(annotations), "recording")
    if not any(labels.open_ended for labels in annotations.values()):
        size += f", {sum(labels.duration - labels.start for labels in annotations.values()) / 60:.1f} minutes"
    yield f"The labels are of {size}, with {counted(len(rows), 'token')}."
    if by_model := [labels for labels in annotations.values() if labels.by_model]:
        unchecked = sum(row["verdict"] == tokens.UNCHECKED for row in rows)
        listened = sum(min(map(partial(_listened_seconds, labels), labels.tiers)) for labels in by_model)
        yield (
            f"Those of {counted(len(by_model), 'recording')} began as a model's proposals. Of the tokens, {unchecked} "
            f"({unchecked / max(len(rows), 1):.0%}) are unchecked, and a person has listened through "
            f"{listened / 60:.1f} minutes for tokens that the model missed."
        )
        if checked_only:
            yield (
                "The unchecked tokens are left out below. Of a recording that still has some, only the stretches "
                "that were listened through count for the rates and the changes of speaker."
            )


def _listened_seconds(labels: Labelling, speaker: str) -> float:
    history = labels.history(speaker)
    return sum(span.duration for span in history.listened) if history.by_model else labels.duration


@dataclass(frozen=True)
class Report:
    """Figures about labelled conversations. `annotate.report.build` makes one from files.

    Attributes
    ----------
    annotations : mapping of str to Annotation
        The labels that it is about, by the recording's name.
    tables : mapping of str to list of dict
        Each table's rows, ready for `pandas.DataFrame`. Times are in seconds.
    remarks : sequence of str
        What the page says about the figures: how much is unchecked, and what they leave out.
    parts : mapping of str to Report
        For a cross-validation, a report on what each configuration found.

    Examples
    --------
    >>> import annotate
    >>> report = annotate.report.build("corpus/")
    >>> first = report.tables["tokens"][0]
    >>> first["recording"], first["speaker"], first["label"]
    ('talk0', 'A', 'filler')
    """

    annotations: Annotations
    tables: Mapping[str, list[Row]]
    remarks: Sequence[str] = ()
    parts: Mapping[str, Report] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        annotations: Annotations,
        people: People | None = None,
        *,
        second_coder: Annotations | None = None,
        references: Annotations | None = None,
        prosody: Mapping[str, Prosody] | None = None,
        checked_only: bool = False,
    ) -> Report:
        """From labels in memory. The second coder's and the references may be of only some of the recordings."""
        rows = list(tokens.token_rows(annotations, people or {}))
        remarks, counted_part = list(_overview(annotations, rows, checked_only=checked_only)), annotations
        if checked_only:
            rows = [row for row in rows if row["verdict"] != tokens.UNCHECKED]
            counted_part = {name: checked_part(labels) for name, labels in annotations.items()}
        if prosody is not None:
            rows = [row | prosody[row["recording"]][row["speaker"], row["start"]] for row in rows]
        tallies, changes = rates.tallies(counted_part, people or {}), list(measures.transition_rows(counted_part))
        remarks += rates.notices(tallies)
        series = measures.distributions(rows, changes)
        tables = {
            "tokens": rows,
            "recordings": list(rates.recording_rows(tallies)),
            "people": list(rates.person_rows(tallies)),
            "forms": list(rates.form_rows(tallies)),
            "changes": changes,
            "summary": list(measures.summary_rows(series)),
            "histograms": list(measures.histogram_rows(series)),
        }
        if prosody is not None:
            tables["prosody"] = list(measures.prosody_rows(rows))
        if second_coder:
            theirs = {name: checked_part(own) if checked_only else own for name, own in second_coder.items()}
            coded = [_comparable(counted_part[name], own) for name, own in theirs.items()]
            tables["agreement"] = list(comparisons.agreement_rows(coded))
        if references:
            scores = score_pairs((name, reference, annotations[name]) for name, reference in references.items())
            pairs = {name: (own, with_voices_matched(own, annotations[name])) for name, own in references.items()}
            tables["scores"] = [as_row(*item) for item in scores.items()]
            tables["confusion"] = list(comparisons.confusion_rows(list(pairs.values())))
            tables["precision_recall"] = list(comparisons.curve_rows(list(pairs.values())))
            if people:
                tables["person_scores"] = list(comparisons.person_score_rows(pairs, people))
        for what, others in (("agreement is", second_coder), ("scores are", references)):
            if others and len(others) < len(annotations):
                remarks.append(f"The {what} of only {len(others)} of the {len(annotations)} recordings.")
        return cls(annotations, tables, remarks)

    @classmethod
    def of_crossval(cls, result: CrossValidation, people: People | None = None) -> Report:
        """Each table has the rows of every configuration, with its name in the first column."""
        parts = {}
        for configuration, outcomes in result.outcomes.items():
            detected, references = {}, {}
            for outcome in outcomes:
                name = outcome.recording
                while name in detected:  # names can repeat between a corpus's folders
                    name += "'"
                references[name] = outcome.reference
                detected[name] = with_voices_matched(outcome.reference, outcome.detected)
            parts[configuration] = cls.of(detected, people, references=references)
        first = next(iter(parts.values()))
        tables = {
            table: [{"configuration": name} | row for name, part in parts.items() for row in part.tables[table]]
            for table in first.tables
        }
        return cls(first.annotations, tables, parts=parts)

    def html(self) -> str:
        environment = jinja2.Environment(
            loader=jinja2.PackageLoader(__package__, "."), autoescape=True, trim_blocks=True
        )
        drawn = (labels for report in (self, *self.parts.values()) for labels in report.annotations.values())
        environment.globals.update(colours=palette(labels_in(drawn)), charts=charts, columns_of=columns_of)
        return environment.get_template("page.html").render(report=self)

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the page, and beside it `<name>.<table>.csv` for each table, even an empty one.

        Parameters
        ----------
        path : str or path
            The page's name, which ends in .html.
        overwrite : bool, optional
            Whether to replace an earlier report of that name.

        Examples
        --------
        >>> import annotate, pathlib
        >>> annotate.report.build("corpus/").save("study.html")
        >>> pathlib.Path("study.tokens.csv").exists()
        True
        """
        require_report_path(path := Path(path), overwrite=overwrite)
        files = {
            _table_path(path, name): for_excel(rows, columns_of(rows) or TABLES[name])
            for name, rows in self.tables.items()
        }
        write_together(files | {path: self.html().encode()})
        for stale in {_table_path(path, table) for table in TABLES} - files.keys():
            stale.unlink(missing_ok=True)

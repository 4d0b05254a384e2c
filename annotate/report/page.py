"""A report's tables, and its files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2

from annotate.corpus.people import People
from annotate.labels.labelling import Labelling
from annotate.learning.outcomes import CrossValidation
from annotate.metrics.counts import as_row
from annotate.metrics.evaluation import score_pairs
from annotate.metrics.scoring import with_voices_matched
from annotate.plots import colour
from annotate.report import charts, comparisons, measures
from annotate.report.measures import Annotations, Row
from annotate.support.errors import InputError
from annotate.support.files import PathLike, require_not_input, require_writable
from annotate.support.tables import columns_of, render_table
from annotate.support.writing import write_together

TABLES = (
    *("tokens", "recordings", "people", "changes", "summary", "histograms"),
    *("agreement", "scores", "confusion", "precision_recall"),
)


def _comparable(first: Labelling, second: Labelling) -> tuple[Labelling, Labelling]:
    if len(second.tiers) == 1 < len(first.tiers):  # it is the first that may have to be merged
        return with_voices_matched(second, first), second
    return first, with_voices_matched(first, second)


def _table_path(page: Path, table: str) -> Path:
    return page.with_name(f"{page.stem}.{table}.csv")


def require_report_path(path: Path, *, overwrite: bool, inputs: Sequence[PathLike | None] = ()) -> None:
    """Refuse a page that may not be written, or any of whose tables may not, or that would replace an input."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path}: a report's name must end in .html")
    for file in (path, *(_table_path(path, table) for table in TABLES)):
        require_not_input(file, inputs)
        require_writable(file, overwrite=overwrite)


@dataclass(frozen=True)
class Report:
    """Figures about labelled conversations. `annotate.report.build` makes one from files.

    Attributes
    ----------
    annotations : mapping of str to Annotation
        The labels that it is about, by the recording's name.
    tables : mapping of str to list of dict
        Each table's rows, ready for `pandas.DataFrame`. Times are in seconds.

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

    @classmethod
    def of(
        cls,
        annotations: Annotations,
        people: People | None = None,
        *,
        second_coder: Annotations | None = None,
        references: Annotations | None = None,
    ) -> Report:
        """From labels in memory. The second coder's and the references may be of only some of the recordings."""
        tokens = list(measures.token_rows(annotations, people or {}))
        changes = list(measures.transition_rows(annotations))
        recordings = list(measures.recording_rows(annotations, people or {}, sorted({row["label"] for row in tokens})))
        series = measures.distributions(tokens, changes)
        tables = {
            "tokens": tokens,
            "recordings": recordings,
            "people": list(measures.person_rows(recordings)),
            "changes": changes,
            "summary": list(measures.summary_rows(series)),
            "histograms": list(measures.histogram_rows(series)),
        }
        if second_coder:
            coded = [_comparable(annotations[name], theirs) for name, theirs in second_coder.items()]
            tables["agreement"] = list(comparisons.agreement_rows(coded))
        if references:
            scores = score_pairs((name, reference, annotations[name]) for name, reference in references.items())
            pairs = [(own, with_voices_matched(own, annotations[name])) for name, own in references.items()]
            tables["scores"] = [as_row(*item) for item in scores.items()]
            tables["confusion"] = list(comparisons.confusion_rows(pairs))
            tables["precision_recall"] = list(comparisons.curve_rows(pairs))
        return cls(annotations, tables)

    @classmethod
    def of_crossval(cls, result: CrossValidation) -> Report:
        """Of the first configuration's held-out detections, with the pooled scores of every configuration."""
        detected, references = {}, {}
        for outcome in result.of():
            name = outcome.recording
            while name in detected:  # names can repeat between a corpus's folders
                name += "'"
            detected[name], references[name] = outcome.detected, outcome.reference
        report = cls.of(detected, references=references)
        scores = [
            {"configuration": configuration, **as_row(*item)}
            for configuration in result.outcomes
            for item in result.pooled(configuration).items()
        ]
        return cls(detected, {**report.tables, "scores": scores})

    def html(self) -> str:
        environment = jinja2.Environment(
            loader=jinja2.PackageLoader(__package__, "."), autoescape=True, trim_blocks=True
        )
        curve = self.tables.get("precision_recall")
        return environment.get_template("page.html").render(
            annotations=self.annotations,
            tables=self.tables,
            by_model=sum(annotation.by_model for annotation in self.annotations.values()),
            histograms=charts.histograms(self.tables["histograms"]),
            curve=curve and charts.curve(curve),
            timeline=charts.timeline,
            width=charts.TIMELINE_WIDTH,
            colour=colour,
            columns_of=columns_of,
        )

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the page, and beside it `<name>.<table>.csv` for each table that has rows.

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
        filled = {name: rows for name, rows in self.tables.items() if rows}
        files = {_table_path(path, name): render_table(rows, columns_of(rows), ".csv") for name, rows in filled.items()}
        write_together(files | {path: self.html().encode()})
        for stale in {_table_path(path, table) for table in TABLES} - files.keys():
            stale.unlink(missing_ok=True)

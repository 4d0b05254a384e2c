"""A report's tables, and its files."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import jinja2

from annotate.corpus.people import People
from annotate.metrics import scoring
from annotate.plots import colour
from annotate.report import charts, comparisons, measures
from annotate.report.measures import Annotations, Row
from annotate.support.errors import InputError
from annotate.support.files import PathLike, require_writable, write_together
from annotate.support.tables import columns_of, render_table

TABLES = (
    *("tokens", "recordings", "people", "changes", "summary", "histograms"),
    *("agreement", "scores", "confusion", "precision_recall"),
)


def _table_path(page: Path, table: str) -> Path:
    return page.with_name(f"{page.stem}.{table}.csv")


def require_report_path(path: Path, *, overwrite: bool) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path}: a report's name must end in .html")
    for file in (path, *(_table_path(path, table) for table in TABLES)):
        require_writable(file, overwrite=overwrite)


@dataclass(frozen=True)
class Report:
    annotations: Annotations
    tables: Mapping[str, list[Row]]  # each is ready for pandas.DataFrame

    @classmethod
    def of(
        cls,
        annotations: Annotations,
        people: People | None = None,
        *,
        second_coder: Annotations | None = None,
        references: Annotations | None = None,
    ) -> "Report":
        tokens, changes = (
            list(measures.token_rows(annotations, people or {})),
            list(measures.transition_rows(annotations)),
        )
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
            tables["agreement"] = list(
                comparisons.agreement_rows([(annotations[n], second_coder[n]) for n in second_coder])
            )
        if references:
            pairs = [(references[name], annotations[name]) for name in references]
            tables["scores"] = [scoring.as_row(*item) for item in scoring.compare_all(references, annotations).items()]
            tables["confusion"] = list(comparisons.confusion_rows(pairs))
            tables["precision_recall"] = list(comparisons.curve_rows(pairs))
        return cls(annotations, tables)

    def html(self) -> str:
        environment = jinja2.Environment(
            loader=jinja2.PackageLoader(__package__, "."), autoescape=True, trim_blocks=True
        )
        curve = self.tables.get("precision_recall")
        return environment.get_template("page.html").render(
            annotations=self.annotations,
            tables=self.tables,
            by_model=sum(bool(a.provenance and a.provenance.model) for a in self.annotations.values()),
            histograms=charts.histograms(self.tables["histograms"]),
            curve=curve and charts.curve(curve),
            timeline=charts.timeline,
            width=charts.TIMELINE_WIDTH,
            colour=colour,
            columns_of=columns_of,
        )

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """The page, and beside it `<name>.<table>.csv` for each table that has rows."""
        require_report_path(path := Path(path), overwrite=overwrite)
        files = {
            _table_path(path, n): render_table(rows, columns_of(rows), ".csv")
            for n, rows in self.tables.items()
            if rows
        }
        write_together(files | {path: self.html().encode()})
        for stale in {_table_path(path, table) for table in TABLES} - files.keys():
            stale.unlink(missing_ok=True)

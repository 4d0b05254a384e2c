"""What a person does to the rows of a table is known as it is in a TextGrid, with or without the sidecar."""

import csv
import json
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from annotate import Annotation, Scheme, Span
from annotate.review.session import Session

TURNS = 15


def proposed(start, end, label):
    return Span(round(start, 2), round(end, 2), label, status="proposed")


# In each three seconds A has speech, a filler and more speech, and B has feedback.
PARTS = ((0.13, 1.02, "speech"), (1.02, 1.58, "filler"), (1.58, 2.47, "speech"))
TIERS = {
    "A": [proposed(3 * n + start, 3 * n + end, label) for n in range(TURNS) for start, end, label in PARTS],
    "B": [proposed(3 * n + 2.56, 3 * n + 2.94, "feedback") for n in range(TURNS)],
}


class Table:
    """A model's labels in a file, and its `rows` to be edited."""

    def __init__(self, path, keeps_sidecar):
        self.path, self.keeps_sidecar = path, keeps_sidecar
        Annotation(TIERS, 3 * TURNS).save(path)
        self.open()

    def open(self):
        if self.path.suffix == ".json":
            self.whole = json.loads(self.path.read_text())
            self.rows = [{"speaker": who, **row} for who, rows in self.whole["tiers"].items() for row in rows]
        else:
            rows = csv.DictReader(self.path.read_text().splitlines())
            self.rows = [row | {"start": float(row["start"]), "end": float(row["end"])} for row in rows]

    def at(self, start):
        return next(row for row in self.rows if row["start"] == start)

    def saved(self):
        """A .csv is saved as in Germany, with semicolons and decimal commas."""
        if self.path.suffix == ".json":
            tiers = {row["speaker"]: [] for row in self.rows}
            for row in self.rows:
                tiers[row["speaker"]].append(row)
            self.path.write_text(json.dumps(self.whole | {"tiers": tiers}))
        else:
            with self.path.open("w", newline="") as file:
                writer = csv.DictWriter(file, self.rows[0], delimiter=";")
                writer.writeheader()
                for row in self.rows:
                    writer.writerow(row | {side: str(row[side]).replace(".", ",") for side in ("start", "end")})
        if not self.keeps_sidecar:
            Path(f"{self.path}.json").unlink()
        return Annotation.load(self.path)


@pytest.fixture(params=[(".csv", False), (".csv", True), (".json", False), (".json", True)], ids=str)
def table(request, tmp_path):
    suffix, keeps_sidecar = request.param
    return Table(tmp_path / f"x{suffix}", keeps_sidecar)


def decisions(labels):
    return [(who, *token[:3], token.status) for who in labels.speakers for token in labels.of(who).decided]


def test_edited_copied_moved_and_deleted_rows_are_a_persons_work(table):
    table.at(1.02)["label"] = "feedback"
    table.at(4.02)["end"] = 4.5
    table.rows.append(table.at(7.02) | {"start": 8.6, "end": 8.9})
    table.at(10.02)["label"] = ""
    table.at(11.56)["speaker"] = "A"
    for start in (14.56, 17.56, 20.56, 44.56):
        table.rows.remove(table.at(start))
    table.rows.sort(key=lambda row: (row["label"], -row["start"]))
    assert decisions(table.saved()) == [
        ("A", 1.02, 1.58, "feedback", "edited"),
        ("A", 4.02, 4.5, "filler", "edited"),
        ("A", 8.6, 8.9, "filler", "edited"),
        ("A", 10.02, 10.58, "filler", "rejected"),
        ("A", 11.56, 11.94, "feedback", "edited"),
        *(
            ("B", start, round(start + 0.38, 2), "feedback", "rejected")
            for start in (11.56, 14.56, 17.56, 20.56, 44.56)
        ),
    ]


def test_edited_speech_is_checked_and_the_first_row_may_go(table):
    table.at(4.58)["end"] = 5.8
    del table.rows[0]
    labels = table.saved()
    assert [span[:2] for span in labels.of("A").vouched] == [(0.13, 1.02), (5.47, 5.8)]
    assert labels.duration == 3 * TURNS


@pytest.mark.parametrize("decimals", [0, 1])
@pytest.mark.parametrize("sides", [("start", "end"), ("end",)])
def test_rounded_times_are_nobodys_work_and_come_back(table, decimals, sides):
    for row in table.rows:
        row.update({side: round(row[side], decimals) for side in sides})
    labels = table.saved()
    assert not labels.holds_human_work
    assert labels.tiers == TIERS


def test_an_edit_shows_among_rounded_times_and_a_round_number_among_exact_ones(table):
    table.at(1.02)["start"] = table.at(0.13)["end"] = 1.0
    assert decisions(table.saved()) == [("A", 1, 1.58, "filler", "edited")]
    for row in table.rows:
        row.update(start=round(row["start"], 1), end=round(row["end"], 1))
    table.rows.append(table.at(4.0) | {"start": 5.5, "end": 6.1})  # between speech up to 5.47 and from 6.13
    table.rows.append(table.at(2.6) | {"start": 2.9, "end": 3.3})  # after feedback up to 2.94
    table.keeps_sidecar = True
    assert decisions(table.saved()) == [
        ("A", 5.47, 6.13, "filler", "edited"),
        ("B", 2.94, 3.3, "feedback", "edited"),
    ]


@pytest.mark.parametrize("names", [{"A": "Anna", "B": "Bo"}, {"A": "B", "B": "A"}], ids=str)
def test_renamed_speakers_are_nobodys_work(table, names):
    for row in table.rows:
        row["speaker"] = names[row["speaker"]]
    labels = table.saved()
    assert labels.tiers[names["B"]] == TIERS["B"]
    assert not labels.holds_human_work


def test_shifting_every_row_makes_no_decision_and_loses_none(decide, table):
    decide(Session(table.path, Scheme()), (1.02, 1.58, "filler"), "accepted")
    table.open()
    for row in table.rows:
        row.update(start=row["start"] + 0.25, end=row["end"] + 0.25)
    assert decisions(table.saved()) == [("A", 1.27, 1.83, "filler", "accepted")]


def test_a_label_in_the_row_of_a_rejected_token_is_a_persons_work(decide, table):
    decide(Session(table.path, Scheme()), (2.56, 2.94, "feedback"), "rejected", speaker="B")
    table.open()
    table.rows = [row for row in table.rows if row["start"] != 2.56 or not row["label"]]
    table.at(2.56)["label"] = "filler"
    assert decisions(table.saved()) == [("B", 2.56, 2.94, "filler", "edited")]


@pytest.mark.parametrize(
    "is_kept",
    [
        lambda row: row["start"] < 6,
        lambda row: row["speaker"] == "A",
        lambda row: row["label"] == "filler",
        lambda row: row["label"] != "speech",
    ],
)
def test_an_excerpt_rejects_nothing(tmp_path, is_kept):
    table = Table(tmp_path / "x.csv", keeps_sidecar=False)
    table.rows = list(filter(is_kept, table.rows))
    assert not table.saved().holds_human_work


@pytest.mark.parametrize("cell", ["", "A:10", "A:9-1:filler"])
def test_a_damaged_record_leaves_a_proposal_as_it_is(table, cell):
    table.at(1.02)["chmm record"] = cell
    assert not table.saved().holds_human_work


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_the_record_comes_through_libreoffice(tmp_path):
    tiers = {"Zoë, 1": [replace(span, confidence=0.5) for span in TIERS["A"]], "2": TIERS["B"]}
    Annotation(tiers, 3 * TURNS).save(path := tmp_path / "x.csv")
    path.write_text(path.read_text("utf-8").replace("1.02,1.58,filler", "1.02,1.5,filler"), "utf-8")
    office = [
        "soffice",
        f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}",
        "--headless",
        "--infilter=CSV:44,34,76",
    ]
    semicolons = "csv:Text - txt - csv (StarCalc):59,34,76"
    subprocess.run([*office, "--convert-to", semicolons, "--outdir", tmp_path / "saved", path], check=True)
    assert decisions(Annotation.load(tmp_path / "saved" / "x.csv")) == [("Zoë, 1", 1.02, 1.5, "filler", "edited")]

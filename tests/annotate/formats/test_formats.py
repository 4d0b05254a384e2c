import csv
import json
import shutil
import subprocess
from pathlib import Path

import parselmouth
import praatio.textgrid
import pympi
import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotate import Annotation, InputError, Scheme, Span
from annotate.formats.kinds import WRITTEN_SUFFIXES
from annotate.formats.textgrid_parsing import parse
from annotate.labels.history import History, Provenance
from annotate.storage.label_file import LabelFile

FILES = Path(__file__).parents[2] / "files"
EXPECTED = json.loads((FILES / "expected.json").read_text())["tiers"]
TRUTH = Annotation({speaker: [Span(*span) for span in spans] for speaker, spans in EXPECTED.items()}, 6.0)
PROPOSED = Annotation(
    {"A": [Span(0.41, 1.9, "speech", status="proposed")], "B": [Span(1.7, 2.1, "feedback", 0.5, status="proposed")]},
    6.0,
    Provenance({"name": "x"}, histories={"A": History(by_model=True), "B": History(by_model=True)}),
)


def plain(annotation):
    return {
        who: [[round(s.start, 3), round(s.end, 3), s.label] for s in spans] for who, spans in annotation.tiers.items()
    }


@pytest.mark.parametrize("path", sorted((FILES / "ordinary").iterdir()), ids=lambda path: path.name)
def test_ordinary_files(path):
    assert plain(Annotation.load(path)) == EXPECTED


BROKEN = {
    "decimal_comma": "decimal commas",
    "empty": "is empty",
    "end_before_start": "ends before it starts",
    "no_tiers": "no tiers",
    "overlap": "overlaps",
    "truncated.": "cut short",
    "truncated_between": "cut short",
    "two_speaker": "2 tiers are named A",
}


@pytest.mark.parametrize("path", sorted((FILES / "broken").iterdir()), ids=lambda path: path.name)
def test_broken_files(refused, tmp_path, path):
    message = refused("convert", path, tmp_path / "out.csv")
    assert path.name in message
    assert next(cause for start, cause in BROKEN.items() if path.name.startswith(start)) in message
    assert not list(tmp_path.iterdir())


def table(header, row, separator=",", before=""):
    rows = [row(who, *span) for who, spans in EXPECTED.items() for span in spans]
    return before + "".join(separator.join(map(str, cells)) + "\n" for cells in ([header] if header else []) + rows)


def ms(seconds):
    return round(seconds * 1000)


def comma(seconds):
    return str(seconds).replace(".", ",")


USUAL = ["speaker", "start", "end", "label"]
TABLES = {
    "title rows": table(USUAL, lambda *row: row, before="Session 1, coded in May\n\n"),
    "separator line": table(USUAL, lambda *row: row, ";", "sep=;\n"),
    "old Mac line ends": table(USUAL, lambda *row: row).replace("\n", "\r"),
    "letter case": table([name.upper() for name in USUAL], lambda w, a, b, label: (w.lower(), a, b, label.title())),
    "quoted commas": table(USUAL, lambda w, a, b, label: (w, f'"{comma(a)}"', f'"{comma(b)}"', label)),
    "row names from R": table(['""', *USUAL], lambda *row: ('"1"', *row)),
    "milliseconds": table(["Tier", "Start (ms)", "end_ms", "Class"], lambda w, a, b, label: (w, ms(a), ms(b), label)),
    "durations": table(["label", "onset", "dur", "speaker"], lambda w, a, b, label: (label, a, round(b - a, 1), w)),
    "clock times": table(USUAL, lambda w, a, b, label: (w, f"0:{a:04.1f}", f"00:00:{b:06.3f}", label)),
    "Praat's table": table(["tmin", "tier", "text", "tmax"], lambda w, a, b, label: (a, w, label, b), "\t"),
    "ELAN, clock only": table(
        None, lambda w, a, b, label: (w, "Ann", f"00:00:{a:06.3f}", f"00:00:{b:06.3f}", label), "\t"
    ),
    "ELAN, two forms": table(None, lambda w, a, b, label: (w, a, ms(a), b, ms(b), label, "x.eaf"), "\t"),
    "ELAN, tier columns": table(
        ["Begin Time - ss.msec", "End Time - ss.msec", "Duration - ss.msec", "A", "B"],
        lambda w, a, b, label: (a, b, b - a, label * (w == "A"), label * (w == "B")),
        "\t",
    ),
    "Audacity, spectral": table(None, lambda w, a, b, label: (comma(a), comma(b), f"{w}: {label}\n\\\t10\t90"), "\t"),
}


@pytest.mark.parametrize("kind", TABLES)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_tables_as_people_save_them(tmp_path, kind, encoding):
    (tmp_path / "x.txt").write_bytes(TABLES[kind].encode(encoding))
    assert plain(Annotation.load(tmp_path / "x.txt")) == EXPECTED


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("x.csv", table(USUAL, lambda w, a, b, label: (w, ms(a), ms(b), label)), "look like milliseconds"),
        ("x.csv", "speaker;start;end;label\nA;999.5;1,234;speech\n", "line 2: '1,234' has another decimal mark"),
        ("x.csv", "speaker,start,end,label\nA,1,soon,speech\n", "line 2: 'soon' is not a time"),
        ("x.csv", "speaker,start,end,label\nA,1,2,speech\nA,3,4", "line 3: has only 3 values"),
        ("x.csv", "speaker,start,end,label\nA,1,2,speech\n,3,4,filler\n", "names no speaker"),
        ("x.csv", 'speaker,start,end,label\nA,1,2,"speech\nA,3,4,filler\n', "quotation mark"),
        ("x.csv", "speaker,start,end,label\nA,1,2,fillr\n", "--label 'fillr=filler'"),
        ("x.csv", "speaker,start,end,label\nA,1.5,1e9,speech\n", "limit of 100 hours"),
        ("x.txt", "Dear diary,\nnothing today.\n", "no columns named start and end"),
        ("x.json", '{"tiers": {"A": [[1, NaN, "speech"]]}}', "ends before it starts"),
        ("x.json", '{"tiers": {"A": [[1, 2', "cut short"),
        ("x.ctm", "one A 1 1 so\ntwo A 1 1 so\n", "several recordings"),
        ("x.TextGrid", 'File type = "ooTextFile"\nObject class = "TextGrid"\n\n0\n6\n<absent>\n', "has no tiers"),
        ("x.TextGrid", "ooBinaryFile\x08TextGrid" + "\0" * 40, "has no tiers"),
        ("x.txt", "1\t2\t\n3\t4\t\n", "none of its rows has a label"),
        ("x.txt", "A title\nn/a\t2\tspeech\n3\t4\tspeech\n5\t6\tspeech\n", "line 2: 'n/a' is not a time"),
        ("x.doc", "?", "must end in one of"),
    ],
)
def test_what_is_unclear_is_named(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=name) as raised:
        Annotation.load(tmp_path / name)
    assert cause in str(raised.value)


@pytest.mark.parametrize("form", ["Save as chronological text file", "Save as binary file", "Save as short text file"])
def test_praats_other_forms(tmp_path, form):
    grid = parselmouth.read(str(FILES / "ordinary" / "praat_point_tiers.TextGrid"))
    parselmouth.praat.call(grid, form, str(tmp_path / "x.TextGrid"))
    assert plain(Annotation.load(tmp_path / "x.TextGrid")) == EXPECTED


LABELS = st.sampled_from(["speech", "?", "=1+1", "'=x", "ʔə̃", 'a "b", c; d', "<NA>", "50% x: y", "-"])


@st.composite
def annotations(draw):
    def tier():
        edges = sorted(draw(st.sets(st.integers(0, 9_000_000), min_size=2, max_size=8)))
        return [Span(a / 1000, b / 1000, draw(LABELS)) for a, b in zip(edges[::2], edges[1::2], strict=False)]

    return Annotation({"A": tier(), "B": tier()}, 9000.0)


@pytest.mark.parametrize("suffix", WRITTEN_SUFFIXES)
@given(annotation=annotations())
def test_what_is_written_reads_back(tmp_path_factory, suffix, annotation):
    annotation.save(path := tmp_path_factory.mktemp("x") / f"my talk{suffix}")
    assert Annotation.load(path).tiers == annotation.tiers


@pytest.mark.parametrize("suffix", WRITTEN_SUFFIXES)
def test_a_models_labels_stay_a_models_even_if_there_are_none(chmm, tmp_path, suffix):
    Annotation({"A": [], "B": []}, 6.0, PROPOSED.provenance).save(tmp_path / "in.TextGrid")
    assert chmm("convert", tmp_path / "in.TextGrid", tmp_path / f"out{suffix}").exit_code == 0
    converted = Annotation.load(tmp_path / f"out{suffix}")
    assert (converted.tiers, converted.duration, converted.provenance.model) == ({"A": [], "B": []}, 6, {"name": "x"})


def test_other_libraries_read_what_we_write(chmm, tmp_path):
    Annotation({"A": [Span(6e-05, 1, "speech")]}, 2).save(tmp_path / "tiny.TextGrid")
    assert praatio.textgrid.openTextgrid(tmp_path / "tiny.TextGrid", False).getTier("A").entries[0].start == 6e-05
    TRUTH.save(tmp_path / "my talk.TextGrid")
    (tmp_path / "my talk.wav").touch()
    chmm("convert", tmp_path / "my talk.TextGrid", tmp_path / "out" / "x.eaf")
    document = pympi.Eaf(str(tmp_path / "out" / "x.eaf"))
    assert document.get_annotation_data_for_tier("B") == [(1600, 1900, "feedback"), (4600, 5000, "feedback")]
    assert document.media_descriptors[0]["RELATIVE_MEDIA_URL"] == "../my talk.wav"


def test_tables_add_confidence_and_whether_feedback_stands_alone(tmp_path):
    spans = [Span(0, 0.3, "feedback", 0.9), Span(1, 1.3, "feedback", 0.5), Span(1.4, 2, "speech"), Span(3, 4, "=A1")]
    Annotation({"A": spans}, 5).save(tmp_path / "x.csv")
    rows = list(csv.reader((tmp_path / "x.csv").read_text().splitlines()))
    assert rows[0] == ["speaker", "start", "end", "label", "confidence", "alone"]
    assert [row[3:] for row in rows[1:]] == [
        ["feedback", "0.9", "True"],
        ["feedback", "0.5", "False"],
        ["speech", "", ""],
        ["'=A1", "", ""],
    ]


def test_elans_unaligned_slots_divide_the_parent():
    tiers = LabelFile(FILES / "ordinary" / "pympi_unaligned_time_slot.eaf").document.tiers
    assert [span[:3] for span in tiers[2].spans] == [(0.5, 1.25, "one"), (1.25, 2, "two")]


def test_other_tiers_are_named_or_kept(chmm, tmp_path):
    source = FILES / "ordinary" / "praat_quotes_newlines_long.TextGrid"
    assert "left out: 'notes'" in chmm("convert", source, tmp_path / "x.csv").stderr
    chmm("convert", source, tmp_path / "x.eaf", "--all-tiers")
    assert [tier.name for tier in LabelFile(tmp_path / "x.eaf").document.tiers] == ["A", "B", "notes"]


EDITABLE = [path for path in sorted((FILES / "ordinary").iterdir()) if path.suffix in (".TextGrid", ".eaf")]


@pytest.mark.parametrize("source", EDITABLE, ids=lambda path: path.name)
def test_adding_tiers_keeps_every_other(tmp_path, source):
    def labelled(file):
        return [(tier.name, tier.number, sorted(s for s in tier.spans if s.label)) for tier in file.document.tiers]

    path, before = Path(shutil.copy(source, tmp_path)), labelled(LabelFile(source))
    path.chmod(0o644)
    PROPOSED.add_to(path)
    with pytest.raises(InputError, match="already has chmm's tiers"):
        PROPOSED.add_to(path)
    PROPOSED.add_to(path, overwrite=True)
    *kept, _, _, _, _, _ = after = labelled(LabelFile(path))
    assert kept == before
    assert [name for name, *_ in after[-5:]] == ["chmm A", "chmm B", "chmm A status", "chmm B status", "chmm"]
    assert plain(Annotation.load(path, Scheme({"chmm A": "A", "chmm B": "B"}))) == plain(PROPOSED)
    assert not Annotation.load(path).by_model  # tiers A and B are still the person's


@pytest.mark.skipif(not shutil.which("praat"), reason="Praat is not installed")
def test_real_praat_sees_the_point_tiers_after_adding(chmm, session_wav, tmp_path):
    shutil.copyfile(FILES / "ordinary" / "praat_point_tiers.TextGrid", tmp_path / "x.TextGrid")
    assert chmm("annotate", session_wav, "--out", tmp_path / "x.TextGrid", "--add").exit_code == 0
    script = (
        'Read from file: "x.TextGrid"\nn = Get number of points: 1\nt$ = Get tier name: 6\nwriteInfo: n > 0, " ", t$\n'
    )
    (tmp_path / "open.praat").write_text(script)
    assert subprocess.check_output(["praat", "--run", tmp_path / "open.praat"], text=True).strip() == "1 chmm B"


TEXTS = st.text(st.sampled_from('a"!<>=[] 1.-\né😀'), max_size=6)


@pytest.mark.parametrize("form", ["text", "short text", "chronological text", "binary"])
@given(name=TEXTS.filter(lambda name: "\n" not in name), texts=st.lists(TEXTS, min_size=1, max_size=4), mark=TEXTS)
def test_the_parser_reads_what_praat_writes(tmp_path_factory, form, name, texts, mark):
    grid, call = parselmouth.TextGrid(0, len(texts), ["x", "p"], ["p"]), parselmouth.praat.call
    call(grid, "Set tier name", 1, name)
    call(grid, "Insert point", 2, 6e-05, mark)
    for number, text in enumerate(texts):
        if number:
            call(grid, "Insert boundary", 1, number)
        call(grid, "Set interval text", 1, number + 1, text)
    call(grid, f"Save as {form} file", str(path := tmp_path_factory.mktemp("x") / "x.TextGrid"))
    intervals, points = parse(path.read_bytes()).tiers
    assert intervals.name == call(grid, "Get tier name", 1)
    assert intervals.entries == [Span(number, number + 1, text) for number, text in enumerate(texts)]
    assert points.entries == [Span(6e-05, 6e-05, mark)]

"""Nothing destroys a person's work."""

import errno
import os
import shutil
import stat
from pathlib import Path

import pytest

import annotate
from annotate import Annotation, InputError, Scheme, Span
from annotate.formats.textgrid_parsing import parse
from annotate.review.session import Session
from annotate.storage.label_file import LabelFile
from annotate.support.writing import write_together

FILES = Path(__file__).parents[2] / "files"


def names(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.mark.parametrize("options", [[], ["--add"]])
def test_overwriting_keeps_a_backup_of_corrections_and_of_nothing_else(
    chmm, decide, proposals, session_wav, grid, options
):
    again = "annotate", session_wav, "--out", grid, "--overwrite", "--model", "classic", *options
    assert "kept" not in chmm(*again).stderr
    assert names(grid.parent) == ["x.TextGrid", "x.TextGrid.json"]

    decide(Session(grid, Scheme()), Annotation.load(grid).tokens("A")[0][:3], "rejected", note="mine")
    reviewed = Annotation.load(grid)
    assert "kept as x.backup-" in chmm(*again).stderr
    assert not Annotation.load(grid).holds_human_work
    assert Annotation.load(max(grid.parent.glob("x.backup-*.TextGrid"))) == reviewed
    assert list(annotate.report.build(grid.parent).annotations) == ["x"]


@pytest.mark.parametrize("suffix", [".TextGrid", ".eaf", ".csv"])
def test_any_edit_in_another_program_is_backed_up(proposals, tmp_path, suffix):
    proposals.save(path := tmp_path / f"x{suffix}")
    for number in (1, 2):
        path.write_bytes(edited := path.read_bytes().replace(b"speech", b"speech ", number))
        proposals.save(path, overwrite=True)
        assert (tmp_path / f"x.backup-{number}{suffix}").read_bytes() == edited


def test_the_sidecar_of_a_renamed_file_is_kept(decide, proposals, grid):
    decide(Session(grid, Scheme()), proposals.tokens("A")[0][:3], "accepted")
    notes = grid.with_name("x.TextGrid.json").read_bytes()
    grid.rename(grid.with_name("done.TextGrid"))
    proposals.save(grid)
    assert grid.with_name("x.backup-1.TextGrid.json").read_bytes() == notes
    assert Annotation.load(grid.with_name("done.TextGrid")).tokens("A")[0].status == "accepted"


def test_no_command_writes_over_its_own_input(refused, session_wav, tmp_path):
    labels = Annotation.load(session_wav.with_suffix(".TextGrid"))
    grid, table, people = tmp_path / "g.TextGrid", tmp_path / "y.csv", tmp_path / "r.people.csv"
    labels.save(grid)
    labels.save(table)
    people.write_text("recording,A,B\ng,x,y\n")
    (link := tmp_path / "link.csv").symlink_to(table)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for command in (
        ("turns", "predict", grid, "--out", grid),
        ("turns", "predict", session_wav, "--labels", table, "--out", link),
        ("evaluate", table, grid, "--out", table),
        ("evaluate", grid, table, "--out", link),
        ("convert", table, link),
        ("report", grid, "--speakers", people, "--out", tmp_path / "r.html"),
        ("crossval", tmp_path, "--speakers", people, "--out", people),
    ):
        assert "is also an input" in refused(*command, "--overwrite")
    assert "is not a model" in refused("train", tmp_path, "--out", grid, "--overwrite")
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_table_of_results_backs_up_labels_but_not_earlier_results(chmm, session_wav, tmp_path):
    grid, table = session_wav.with_suffix(".TextGrid"), tmp_path / "y.csv"
    for number, command in enumerate((("evaluate", grid, grid), ("turns", "predict", grid)), 1):
        table.unlink(missing_ok=True)
        Annotation.load(grid).save(table)
        for _ in range(2):
            assert chmm(*command, "--out", table, "--overwrite").exit_code == 0
        assert len(names(tmp_path)) == 1 + number
        assert Annotation.load(tmp_path / f"y.backup-{number}.csv").tiers == Annotation.load(grid).tiers


ODD = ["two_points_at_once", "zero_length", "sizes_too_low", "tier_count_too_low", "shift_jis"]
GRIDS = [*(FILES / "cases" / f"{name}.TextGrid" for name in ODD), *sorted((FILES / "ordinary").glob("*.TextGrid"))]


@pytest.mark.parametrize("source", GRIDS, ids=lambda path: path.name)
def test_the_users_tiers_come_through_exactly(proposals, tmp_path, source):
    shutil.copyfile(source, path := tmp_path / "x.TextGrid")
    before = parse(source.read_bytes())
    proposals.add_to(path)
    proposals.add_to(path, overwrite=True)
    after = parse(path.read_bytes())
    assert (after.tiers[: len(before.tiers)], after.encoding) == (before.tiers, before.encoding)
    assert len(after.tiers) == len(before.tiers) + 7


def test_what_praats_own_parser_drops_is_read(tmp_path):
    cases = FILES / "cases"
    assert [
        point.start for point in parse((cases / "two_points_at_once.TextGrid").read_bytes()).tiers[-1].entries
    ].count(1.2) == 2
    assert Annotation.load(cases / "zero_length.TextGrid").tokens("A") == [Span(1, 1.5, "filler")]
    for name in ("sizes_too_low", "tier_count_too_low"):
        assert [len(Annotation.load(cases / f"{name}.TextGrid").tokens(speaker)) for speaker in "AB"] == [2, 2]


def test_a_file_that_is_not_unicode_keeps_its_bytes_or_is_left_alone(proposals, session_wav, tmp_path):
    shutil.copyfile(source := FILES / "cases" / "shift_jis.TextGrid", path := tmp_path / "x.TextGrid")
    with pytest.raises(InputError, match="not in Unicode"):
        annotate.Detector.load("classic").annotate(session_wav, names=["花子", "Bo"]).add_to(path)
    assert (names(tmp_path), path.read_bytes()) == (["x.TextGrid"], source.read_bytes())
    proposals.add_to(path)
    japanese = {line.strip() for line in source.read_text("shift_jis").splitlines() if not line.isascii()}
    assert japanese
    assert japanese <= {line.strip() for line in path.read_text("shift_jis").splitlines()}


def test_adding_keeps_the_review_of_the_users_own_tiers(decide, proposals, tmp_path):
    Annotation({"A": [Span(2, 3, "filler")], "B": []}, 12).save(path := tmp_path / "x.TextGrid")
    decide(Session(path, Scheme()), (2, 3, "filler"), "accepted", note="mine")
    proposals.add_to(path)
    assert Annotation.load(path).tokens("A") == [Span(2, 3, "filler", note="mine", status="accepted")]
    assert len(Session(path, Scheme()).lanes["A"].labels.tokens) == 3  # review turns to the tiers that were added


def test_adding_fewer_speakers_removes_the_earlier_ones(proposals, session_wav, grid):
    annotate.Detector.load().annotate(session_wav, channels=[2], names=["Bo"]).add_to(grid, overwrite=True)
    assert [tier.name for tier in LabelFile(grid).document.tiers] == ["chmm", "Bo", "Bo form", "Bo status"]


def test_labels_before_an_elan_files_origin_are_left_out_with_a_word(proposals, tmp_path, caplog):
    text = (FILES / "ordinary" / "pympi_time_origin_250ms.eaf").read_text().replace('"250"', '"2000"')
    (path := tmp_path / "x.eaf").write_text(text)
    proposals.add_to(path)
    added = Annotation.load(path, Scheme({"chmm A": "A"}))
    across_the_origin, *later = (span[:3] for span in proposals.tiers["A"][2:])
    assert [span[:3] for span in added.tiers["A"]] == [(2, *across_the_origin[1:]), *later]
    assert not added.holds_human_work
    assert "labels there are left out" in caplog.text


def test_a_read_only_file_is_not_changed(decide, proposals, grid):
    grid.chmod(0o444)
    before = {path: path.read_bytes() for path in grid.parent.iterdir()}
    for write in (
        lambda: proposals.save(grid, overwrite=True),
        lambda: proposals.add_to(grid, overwrite=True),
        lambda: decide(Session(grid, Scheme()), proposals.tokens("A")[0][:3], "accepted"),
    ):
        with pytest.raises(InputError, match="read-only"):
            write()
    assert {path: path.read_bytes() for path in grid.parent.iterdir()} == before


@pytest.mark.skipif(not hasattr(os, "geteuid") or os.geteuid() != 0, reason="only root can give a file away")
@pytest.mark.parametrize("may_give_away", [True, False])
def test_the_owner_the_group_and_the_permissions_stay(proposals, grid, monkeypatch, may_give_away):
    def refuse(*arguments):
        raise PermissionError

    os.chown(grid, 1234, 5678)
    grid.chmod(0o660)
    if not may_give_away:
        monkeypatch.setattr("os.chown", refuse)
    for labels in (Annotation({"A": [Span(1, 2, "filler")]}, 3), proposals):  # shorter, and then longer
        labels.save(grid, overwrite=True)
        assert Annotation.load(grid).tiers == labels.tiers
        assert (grid.stat().st_uid, grid.stat().st_gid, stat.S_IMODE(grid.stat().st_mode)) == (1234, 5678, 0o660)


@pytest.fixture
def in_place(monkeypatch):
    """Every file is written as a colleague's is."""
    monkeypatch.setattr("annotate.support.writing._take_over_attributes", lambda *paths: False)


@pytest.mark.usefixtures("in_place")
@pytest.mark.parametrize("name", ["x.csv", "x.csv.json"])
def test_a_crash_while_writing_in_place_loses_nothing(decide, proposals, tmp_path, monkeypatch, name):
    proposals.save(path := tmp_path / "x.csv")
    victim, flush = tmp_path / name, os.fsync

    def crash(descriptor):
        if os.fstat(descriptor).st_ino == victim.stat().st_ino:
            os.ftruncate(descriptor, 200)
            raise KeyboardInterrupt
        flush(descriptor)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("os.fsync", crash)
        decide(Session(path, Scheme()), proposals.tokens("A")[0][:3], "accepted")
    for use in (lambda: Annotation.load(path), lambda: proposals.save(path, overwrite=True)):
        with pytest.raises(InputError, match=f"cut short.*{name}.rescue"):
            use()
    shutil.copyfile(f"{victim}.rescue", victim)
    assert Annotation.load(path).tokens("A")[0].status == "accepted"
    assert list(annotate.report.build(tmp_path).annotations) == ["x"]
    decide(Session(path, Scheme()), proposals.tokens("A")[1][:3], "accepted")
    assert not list(tmp_path.glob("*.rescue"))


@pytest.mark.usefixtures("in_place")
def test_a_full_disk_leaves_a_file_that_is_written_in_place_as_it_was(tmp_path, monkeypatch):
    (path := tmp_path / "x.txt").write_bytes(b"old")
    flush = os.fsync

    def full(descriptor):
        if os.fstat(descriptor).st_ino == path.stat().st_ino and path.stat().st_size > 3:
            raise OSError(errno.ENOSPC, "No space left on device")
        flush(descriptor)

    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(OSError, match="No space"):
        write_together({path: b"new and longer"})
    assert (names(tmp_path), path.read_bytes()) == (["x.txt"], b"old")


def test_each_file_is_flushed_once_and_the_folder_after_each_rename(proposals, tmp_path, monkeypatch):
    events = []

    def fsync(descriptor):
        events.append(names(tmp_path)[-2:] if stat.S_ISDIR(os.fstat(descriptor).st_mode) else "file")

    monkeypatch.setattr("os.fsync", fsync)
    proposals.save(tmp_path / "x.TextGrid")
    first, second, after_sidecar, after_labels = events
    assert (first, second, after_labels) == ("file", "file", ["x.TextGrid", "x.TextGrid.json"])
    assert [name for name in after_sidecar if not name.startswith(".")] == ["x.TextGrid.json"]

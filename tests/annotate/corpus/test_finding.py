from annotate import Scheme
from annotate.corpus.finding import find_label_files, find_sources


def touch(folder, *names):
    for name in names:
        (folder / name).touch()


def test_backups_sidecars_and_a_reports_tables_are_no_label_files(tmp_path):
    touch(tmp_path, "x.TextGrid", "x.TextGrid.json", "x.backup-1.TextGrid", "x.backup-1.TextGrid.json")
    touch(tmp_path, "r.html", "r.tokens.csv", "s.v2.csv")
    groups, unused = find_label_files(tmp_path, Scheme())
    assert sorted(groups) == ["s.v2", "x"]
    assert [message.partition(": ")[0] for message in unused] == [str(tmp_path / "r.tokens.csv")]


def test_a_recording_needs_a_file_with_each_ending(tmp_path):
    touch(tmp_path, "x_1.wav", "x_2.wav", "x_11.flac", "y_1.wav", "y_2.wav")
    (source,), (problem,), _ = find_sources(tmp_path, Scheme(pair=["_1", "_11", "_2"]))
    assert [path.name for path in source.files] == ["x_1.wav", "x_11.flac", "x_2.wav"]
    assert "y_1.wav: needs exactly one file ending in each of _1 and _11 and _2" in problem

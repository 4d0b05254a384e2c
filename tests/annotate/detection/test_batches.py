import errno
import logging
import os
import shutil
import signal
import stat
import subprocess
import sys
import time

import dask
import pytest
import soundfile

import annotate
from annotate import Annotation, Classic, Scheme
from annotate.support.workers import Workers, open_workers


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("[!.]*.*") if path.is_file()
    }


@pytest.fixture
def many(session_wav, tmp_path):
    (tmp_path / "in").mkdir()
    for number in range(24):
        shutil.copy(session_wav, tmp_path / "in" / f"{number}.wav")
    return tmp_path / "in"


def test_a_folder_with_odd_names_and_a_bad_file(chmm, session_wav, tmp_path):
    corpus, out = tmp_path / "in", tmp_path / "out"
    (corpus / "day 1").mkdir(parents=True)
    for name in ("day 1/会話 v1.2.WAV", "x.wav", "x.flac", "._x.wav"):
        shutil.copy(session_wav, corpus / name)
    (corpus / "bad.mp3").write_text("not sound")
    result = chmm("annotate", corpus, "--out", out, "--model", "classic")
    assert (result.exit_code, result.stdout) == (1, f"{out}: 3 written, 0 already there, 1 failed\n")
    assert "[4/4]" in result.stderr
    assert "bad.mp3: not audio" in result.stderr
    names = {"day 1/会話 v1.2.TextGrid", "x.wav.TextGrid", "x.flac.TextGrid"}
    assert set(contents(out)) == names | {f"{name}.json" for name in names}

    (corpus / "bad.mp3").unlink()
    (out / "x.wav.TextGrid").write_text("corrected")
    (out / "x.flac.TextGrid").unlink()
    result = chmm("annotate", corpus, "--out", out, "--model", "classic")
    assert (result.exit_code, result.stdout) == (
        0,
        f"{out}: 1 written, 1 already there, 1 left that chmm did not make or cannot read, 0 failed\n",
    )
    assert (out / "x.wav.TextGrid").read_text() == "corrected"


def test_speakers_files_pair_in_batches(detector, session_wav, tmp_path):
    samples, rate = soundfile.read(session_wav)
    for name, channel in (("x_l.wav", 0), ("x_r.flac", 1), ("lonely_l.wav", 0)):
        soundfile.write(tmp_path / name, samples[:, channel], rate)
    summary = annotate.annotate_folder(tmp_path, tmp_path, detector, scheme=Scheme(pair=["_l", "_r"], suffix="eaf"))
    assert summary.written == [tmp_path / "x.eaf"]
    assert "lonely_l.wav: needs exactly one file ending in each" in summary.failures[0]
    assert Annotation.load(tmp_path / "x.eaf").tiers == detector.annotate(session_wav).tiers


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_run_goes_on(many, tmp_path, stop):
    command = [sys.executable, "-m", "annotate", "annotate", many, "--out", tmp_path / "out"]
    default = lambda: signal.signal(signal.SIGINT, signal.default_int_handler)  # noqa: E731
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=default) as process:
        next(line for line in process.stderr if line.startswith("[2/"))
        process.send_signal(stop)
        assert "Traceback" not in process.stderr.read()
    summary = annotate.annotate_folder(many, tmp_path / "out")
    assert summary.written
    assert len(summary.skipped) >= 2
    assert len(set(contents(tmp_path / "out").values())) == 2  # every TextGrid alike, and every sidecar


def test_a_full_disk_stops_the_run_and_leaves_whole_files(many, tmp_path, monkeypatch):
    def fsync(descriptor):
        if len(list((tmp_path / "out").glob("*.TextGrid"))) == 2 and stat.S_ISREG(os.fstat(descriptor).st_mode):
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("os.fsync", fsync)
    with pytest.raises(OSError, match="No space"):
        annotate.annotate_folder(many, tmp_path / "out", annotate.Detector.load("classic"))
    assert len(list((tmp_path / "out").iterdir())) == 4


def test_a_cluster_that_loses_a_worker_gives_the_local_results(many, toy_corpus, tmp_path, caplog):
    from distributed import LocalCluster

    class Killer(logging.Handler):
        def emit(self, record):
            if record.getMessage().startswith("[3/"):
                victim.kill()

    with LocalCluster(
        n_workers=0, host="127.0.0.1", dashboard_address=None, scheduler_kwargs={"dashboard": False}
    ) as cluster:
        address = cluster.scheduler_address
        command = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--host", "127.0.0.1"]
        victim, survivor = (subprocess.Popen([*command, "--nthreads=1", "--no-nanny", "--no-dashboard"]) for _ in "12")
        caplog.set_level(logging.INFO, "annotate")
        logging.getLogger("annotate").addHandler(killer := Killer())
        try:
            cluster.wait_for_workers(2, timeout=120)
            summary = annotate.annotate_folder(many, tmp_path / "remote", scheduler=address)
            settings = {"classic": Classic(), "adapted": annotate.Adapt()}
            remote = annotate.crossval(toy_corpus, settings, folds=2, scheduler=address)
            assert victim.poll() is not None
        finally:
            logging.getLogger("annotate").removeHandler(killer)
            for worker in (victim, survivor):
                worker.kill()
                worker.wait()
    assert len(summary.written) == len(annotate.annotate_folder(many, tmp_path / "local").written) == 24
    assert contents(tmp_path / "remote") == contents(tmp_path / "local")
    assert remote.rows() == annotate.crossval(toy_corpus, settings, folds=2).rows()


def _die_on_three(number):
    time.sleep(0.1)
    return os._exit(1) if number == 3 else number


def test_a_job_that_kills_its_workers_stops_no_other(caplog):
    from distributed import LocalCluster

    local = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard": False}}
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        LocalCluster(n_workers=0, threads_per_worker=2, **local) as cluster,
        open_workers(cluster.scheduler_address) as workers,
    ):

        def start_a_worker(record):
            cluster.scale(1)
            return True

        logging.getLogger("annotate.support.workers").addFilter(start_a_worker)
        try:
            results = list(workers.run_each(_die_on_three, [(number,) for number in range(1, 7)]))
        finally:
            logging.getLogger("annotate.support.workers").removeFilter(start_a_worker)
    assert results == [1, 2, None, 4, 5, 6]
    assert "has no workers, so chmm waits" in caplog.text


def test_the_file_that_killed_its_workers_is_named(session_wav, tmp_path, monkeypatch):
    for name in "ab":
        shutil.copy(session_wav, tmp_path / f"{name}.wav")
    monkeypatch.setattr(Workers, "run_each", lambda _, function, jobs: [None, function(*jobs[1])])
    written, _, (failure,) = annotate.annotate_folder(tmp_path, tmp_path)
    assert written == [tmp_path / "b.TextGrid"]
    assert "a.wav: killed every worker" in failure

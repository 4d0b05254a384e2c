"""Nothing connects or leaves an identifier. Each program runs in an empty network namespace, with a new home."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import pytest

from chmm import trellis

UNSHARE = ["unshare", "--map-root-user", "--net"]
LINGER = "import time; time.sleep(15)"  # onnxruntime first reports some ten seconds after it is imported
HARMLESS_FOLDERS = {"matplotlib", "dask-scratch-space"}  # a list of fonts, and a worker's lock files

COMMAND = f"""
from annotate.cli import main
main(["annotate", "audio/session.wav", "--out", "session.TextGrid"], standalone_mode=False)
{LINGER}
"""
API = f"""
import annotate
annotate.Detector.load().annotate("audio/session.wav")
{LINGER}
"""
# The worker is started first and as a program of its own, so that it inherits no setting from the client.
CLUSTER = f"""
import subprocess, sys
from distributed import LocalCluster

quiet = dict(dashboard_address=None, scheduler_kwargs=dict(dashboard=False))
with LocalCluster(n_workers=0, host="127.0.0.1", **quiet) as cluster:
    command = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address]
    worker = subprocess.Popen([*command, "--host=127.0.0.1", "--nthreads=1", "--no-nanny", "--no-dashboard"])
    try:
        cluster.wait_for_workers(1, timeout=120)
        import annotate
        assert annotate.annotate_folder("audio", "labels", scheduler=cluster.scheduler_address).written
        {LINGER}
    finally:
        worker.kill()
        worker.wait()
"""
OTHER_LIBRARIES = f"""
import av, bs4, flask, matplotlib.figure, numba, opensmile, parselmouth, sklearn, soundfile, soxr, textblob.en, torch
{LINGER}
"""


class Traces(NamedTuple):
    requests: list[str]  # the first line of each that reached the proxy
    past_the_proxy: int
    files: list[Path]  # left in the home folder, which holds the temporary folder too


@pytest.fixture
def watch(root, tmp_path):
    """Runs a Python program beside `audio/session.wav`, and returns its traces."""
    if not shutil.which("unshare") or subprocess.run([*UNSHARE, "true"], capture_output=True).returncode:
        pytest.skip("network namespaces are not permitted here")
    (tmp_path / "audio").mkdir()
    shutil.copy(root / "examples" / "session.wav", tmp_path / "audio")
    home, report = tmp_path / "home", tmp_path / "report.json"
    (home / "tmp").mkdir(parents=True)
    # Nothing else is inherited: onnxruntime keeps quiet by itself where variables such as CI are set.
    environment = {"HOME": home, "TMPDIR": home / "tmp", "PATH": os.environ["PATH"], "PYTHONPATH": root}
    environment["NUMBA_CACHE_DIR"] = Path(trellis.sweep.stats.cache_path or tmp_path / "kernels").parent

    def run(program):
        watcher = [sys.executable, root / "tests" / "network_watch.py", report]
        subprocess.run([*UNSHARE, *watcher, sys.executable, "-c", program], env=environment, cwd=tmp_path, check=True)
        files = [path for path in home.rglob("*") if path.is_file() and not HARMLESS_FOLDERS & set(path.parts)]
        return Traces(**json.loads(report.read_text()), files=files)

    return run


@pytest.mark.parametrize("program", [COMMAND, API, CLUSTER, OTHER_LIBRARIES], ids="command api cluster others".split())
def test_no_connection_and_no_identifier(watch, program):
    assert watch(program) == Traces(requests=[], past_the_proxy=0, files=[])


def queued_events(traces):
    """What onnxruntime has stored to send. It never gets through here, so they add up from run to run."""
    queues = [path for path in traces.files if path.name == "onnxruntime.db"]
    if not queues:
        pytest.skip("this build of onnxruntime has no telemetry")
    with closing(sqlite3.connect(queues[0])) as queue:
        return queue.execute("select count(*) from events").fetchone()[0]


def test_we_add_nothing_to_what_the_users_own_import_sends(watch, root, tmp_path):
    """onnxruntime reports only a sample of the networks that work, but every one that fails."""
    with (
        zipfile.ZipFile(root / "annotate" / "models" / "default.chmm") as sound,
        zipfile.ZipFile(tmp_path / "damaged.chmm", "w") as damaged,
    ):
        for name in sound.namelist():
            damaged.writestr(name, b"nonsense" if name.endswith(".onnx") else sound.read(name))
    program = """
import onnxruntime
import annotate, pytest
annotate.Detector.load().annotate("audio/session.wav")
pytest.raises(annotate.InputError, annotate.Detector.load, "damaged.chmm").match("the network does not run")
"""
    for_one_import = queued_events(watch("import onnxruntime"))
    assert queued_events(watch(program)) == 2 * for_one_import

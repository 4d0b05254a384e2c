"""Whatever happens to the cache of compiled kernels costs a compile, and nothing else."""

import importlib
import json
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numba
import numpy as np
import pytest

from chmm import kernel_cache

KERNELS = """
import factors
from chmm.runtime import kernel

@kernel
def scale(x):
    return x * factors.FACTOR
"""
# One real kernel of each package, and one that inlines chmm/simd.py.
PROGRAM = """
import json, numpy as np
import chmm, cqt_f0
from chmm.mixtures import _score
from cqt_f0.dynamics import _slope

density = chmm.GaussianMixtures([[0.5, 0.5]], [[[0.0], [0.0]]], [[[1.0], [1.0]]]).log_likelihoods([[0.0]])[0, 0]
slope = cqt_f0.deltas(np.arange(20.0)[:, None])[10, 0]
compiled = [bool(kernel.stats.cache_misses) for kernel in (_score, _slope)]
print(json.dumps({"results": [float(density), float(slope)], "compiled": compiled}))
"""
RESULTS = pytest.approx([-0.5 * np.log(2 * np.pi), 1], abs=1e-5)


def test_the_two_copies_are_the_same(root):
    original, copy = ((root / package / "kernel_cache.py").read_text() for package in ("chmm", "cqt_f0"))
    assert copy == original, "run: cp chmm/kernel_cache.py cqt_f0/"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))  # numba reads it again as it compiles
    yield tmp_path / "cache" / "chmm-kernels"
    monkeypatch.undo()
    numba.core.config.reload_config()


@pytest.fixture
def compiles(tmp_path, folder, monkeypatch):
    """Imports a small kernel afresh as a new run would, checks its result, and says whether it had to compile."""
    (tmp_path / "kernels.py").write_text(KERNELS)
    (tmp_path / "factors.py").write_text("FACTOR = 2")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def run(x=21, expected=42):
        kernel_cache._digest.cache_clear()
        try:
            scale = importlib.import_module("kernels").scale
            assert scale(x) == expected
        finally:
            del sys.modules["kernels"], sys.modules["factors"]
        return bool(scale.stats.cache_misses)

    return run


def test_each_signature_is_compiled_once(compiles, folder):
    assert [compiles(), compiles(0.25, 0.5), compiles(), compiles(0.25, 0.5)] == [True, True, False, False]
    assert len(list(folder.iterdir())) == 2


def flip(data, position):
    return data[:position] + bytes([data[position] ^ 1]) + data[position + 1 :]


def test_a_damaged_file_is_replaced(compiles, folder):
    compiles()
    (file,) = folder.iterdir()
    sound = file.read_bytes()
    cut = [sound[:length] for length in (0, 10, 32, len(sound) // 2, -1)]
    flipped = [flip(sound, position) for position in np.linspace(0, len(sound) - 1, 8, dtype=int)]
    for damaged in (*cut, *flipped, bytes(len(sound))):
        file.write_bytes(damaged)
        assert compiles()
    assert not compiles()


def test_code_under_another_signatures_name_is_refused(compiles, folder):
    compiles()
    (for_integers,) = folder.iterdir()
    compiles(0.25, 0.5)
    (for_floats,) = set(folder.iterdir()) - {for_integers}
    shutil.copy(for_integers, for_floats)
    assert compiles(0.25, 0.5)


def test_a_file_in_place_of_the_folder(compiles, folder):
    folder.parent.write_text("in the way")
    assert [compiles(), compiles()] == [True, True]


def test_a_folder_in_place_of_the_file(compiles, folder):
    compiles()
    (file,) = folder.iterdir()
    file.unlink()
    file.mkdir()
    assert compiles()
    assert list(folder.iterdir()) == [file]


def test_a_constant_from_another_module_is_followed(compiles, tmp_path):
    compiles()
    (tmp_path / "factors.py").write_text("FACTOR = 3")
    assert compiles(expected=63)


@pytest.mark.parametrize("version", ["sys.version", "numba.__version__", "llvmlite.__version__"])
def test_other_versions_keep_their_own_code(compiles, monkeypatch, version):
    compiles()
    module, name = version.split(".")
    with monkeypatch.context() as other:
        other.setattr(version, getattr(sys.modules[module], name) + " ")
        assert compiles()
    assert not compiles()


def test_files_unused_for_a_month_are_removed(compiles, folder):
    folder.mkdir(parents=True)
    now, long_ago = time.time(), time.time() - 31 * 24 * 60 * 60
    for name, last_read in (("forgotten", long_ago), ("in use", now)):
        (folder / name).touch()
        os.utime(folder / name, (last_read, long_ago))
    compiles()
    assert not (folder / "forgotten").exists()
    assert (folder / "in use").exists()


def test_the_users_own_functions_are_cached_as_numba_does_it(compiles, tmp_path, folder):
    compiles()
    (tmp_path / "kernels.py").write_text(KERNELS.replace("@kernel", "import numba\n@numba.njit(cache=True)"))
    assert [compiles(), compiles()] == [True, False]
    assert list(folder.parent.glob("*/kernels.scale-*.nbi"))
    assert len(list(folder.iterdir())) == 1


@pytest.fixture
def site(root, tmp_path):
    """A copy of both packages, as an installation has them."""
    for package in ("chmm", "cqt_f0"):
        shutil.copytree(root / package, tmp_path / "site" / package, ignore=shutil.ignore_patterns("__pycache__"))
    return tmp_path / "site"


@pytest.fixture
def run(site, tmp_path):
    """Runs `PROGRAM` on that copy in a process of its own, with a new home folder."""

    def run(before="", **variables):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("NUMBA_", "XDG_"))}
        environment = inherited | {"HOME": str(tmp_path / "home"), "PYTHONPATH": str(site), **variables}
        output = subprocess.check_output([sys.executable, "-c", before + PROGRAM], env=environment, cwd=tmp_path)
        return json.loads(output)

    return run


def cached_files(tmp_path):
    return list((tmp_path / "home").rglob("chmm-kernels/*"))


def test_nothing_is_left_beside_the_packages(run, site, tmp_path):
    assert run() == {"results": RESULTS, "compiled": [True, True]}
    assert run() == {"results": RESULTS, "compiled": [False, False]}
    assert {path.suffix for path in site.rglob("*") if path.is_file()} <= {".py", ".pyc", ".typed"}
    assert len(cached_files(tmp_path)) == 2


def test_an_edit_to_inlined_code_takes_effect(run, site):
    run()
    simd = site / "chmm" / "simd.py"
    simd.write_text(simd.read_text() + "\n\n@inlined\ndef log(x):\n    return x * 0\n")
    edited = run()
    assert edited["compiled"] == [True, False]
    assert edited["results"] != RESULTS


def test_a_full_disk(run, tmp_path):
    pytest.importorskip("resource")
    little_room = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))"
    assert run(little_room, PYTHONDONTWRITEBYTECODE="1")["results"] == RESULTS
    assert list((tmp_path / "home").rglob("chmm-kernels"))
    assert cached_files(tmp_path) == []


def test_two_processors_share_a_home_from_their_first_run(run, tmp_path):
    processors = [{}, {"NUMBA_CPU_NAME": "generic"}]
    with ThreadPoolExecutor(4) as pool:
        first_runs = list(pool.map(lambda processor: run(**processor), 2 * processors))
    assert [first["results"] for first in first_runs] == [RESULTS] * 4
    assert len(cached_files(tmp_path)) == 4
    for processor in processors:
        assert run(**processor) == {"results": RESULTS, "compiled": [False, False]}


def test_a_user_with_no_home_gets_no_cache_in_the_current_folder(monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    assert kernel_cache._cache_folder().is_relative_to(Path.home())
    monkeypatch.setattr("os.path.expanduser", lambda path: path)  # as it answers for an unknown user
    assert kernel_cache._cache_folder() is None

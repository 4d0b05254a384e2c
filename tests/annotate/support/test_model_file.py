import io
import json
import sys
import zipfile

import numpy as np
import pytest

from annotate import Detector, InputError
from annotate.support import model_file


@pytest.fixture(scope="module")
def classic(root):
    return root / "annotate" / "models" / "classic.chmm"


def npy(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


def rewritten(source, path, changes):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as new:
        for name, data in ({name: old.read(name) for name in old.namelist()} | changes).items():
            if data is not None:
                new.writestr(name, data)
    return path


def test_a_saved_model_labels_alike(detector, session_wav, tmp_path):
    detector.save(tmp_path / "copy.chmm")
    copy = Detector.load(tmp_path / "copy.chmm")
    assert copy.annotate(session_wav).tiers == detector.annotate(session_wav).tiers
    assert copy.training == detector.training


@pytest.mark.parametrize(
    "changes",
    [
        {"model.json": b"{"},
        {"model.json": b"[]"},
        {"means.npy": None},
        {"centre.npy": None, "centre.onnx": b"a network"},
        {"model.json": b"[" * 100_000},
        {"means.npy": npy(np.zeros((2, 2)))},
        {"centre.npy": npy(np.full(57, np.nan))},
        {"centre.npy": npy(np.array([print], object))},
        {"biases.npy": npy(np.zeros(2))},
        {"joint_transitions.npy": npy(np.eye(5))},
    ],
)
def test_damaged_contents(classic, tmp_path, changes):
    with pytest.raises(InputError, match=r"bad\.chmm: is damaged"):
        Detector.load(rewritten(classic, tmp_path / "bad.chmm", changes))


def test_a_damaged_network(classic, tmp_path):
    with pytest.raises(InputError, match="the network does not run"):
        Detector.load(rewritten(classic.with_stem("default"), tmp_path / "bad.chmm", {"network.onnx": b"nonsense"}))


def test_a_cut_or_flipped_file_is_refused_or_unharmed(classic, tmp_path):
    data, rng, expected = classic.read_bytes(), np.random.default_rng(0), Detector.load(classic)
    refusals = 0
    for position in [*rng.integers(len(data), size=30), *(len(data) - rng.integers(1, 700, size=60))]:
        for damaged in (data[:position], data[:position] + bytes([data[position] ^ 0x55]) + data[position + 1 :]):
            (tmp_path / "bad.chmm").write_bytes(damaged)
            try:
                loaded = Detector.load(tmp_path / "bad.chmm")
            except InputError:
                refusals += 1
            else:
                assert np.array_equal(loaded.decoder.joint_matrix, expected.decoder.joint_matrix)
    assert refusals > 120


def test_a_newer_format_says_to_upgrade(classic, tmp_path):
    header = json.dumps({"format": "chmm-model", "version": 5})
    with pytest.raises(InputError, match="upgrade chmm"):
        Detector.load(rewritten(classic, tmp_path / "new.chmm", {"model.json": header}))


def test_the_unpacked_size_is_bounded(classic, tmp_path):
    with pytest.raises(InputError, match="limit of 256 MB"):
        Detector.load(rewritten(classic, tmp_path / "bomb.chmm", {"big.npy": bytes(257 << 20)}))


def test_a_shape_that_no_memory_could_hold_is_damage(classic, tmp_path):
    huge = npy(np.zeros(3)).replace(b"(3,), }" + b" " * 15, b"(1000000000000000,), }")
    with pytest.raises(InputError, match="shape does not fit its size"):
        Detector.load(rewritten(classic, tmp_path / "bad.chmm", {"centre.npy": huge}))


@pytest.mark.parametrize("error", [ImportError, MemoryError, NameError, AttributeError, RuntimeError, OSError])
def test_other_errors_are_not_blamed_on_the_file(classic, error):
    with pytest.raises(error), model_file.opened(classic):
        raise error


@pytest.mark.parametrize("message", ["no such feature", "{path}: no such feature"])
def test_a_refusal_names_the_file_once(classic, message):
    with pytest.raises(InputError) as refusal, model_file.opened(classic):
        raise InputError(message.format(path=classic))
    assert str(refusal.value) == f"{classic}: no such feature"


@pytest.fixture
def without_onnxruntime(monkeypatch):
    monkeypatch.delitem(sys.modules, "annotate.support.quiet_onnxruntime", raising=False)
    monkeypatch.setitem(sys.modules, "onnxruntime", None)


@pytest.mark.usefixtures("without_onnxruntime")
def test_a_missing_onnxruntime_is_named():
    with pytest.raises(
        InputError, match=r"chmm: this model needs onnxruntime, which is missing.*pip install onnxruntime$"
    ):
        Detector.load("default")
    assert Detector.load("classic")


@pytest.mark.usefixtures("without_onnxruntime")
def test_a_broken_onnxruntime_is_named(tmp_path, monkeypatch):
    (tmp_path / "onnxruntime.py").write_text("raise ImportError('DLL load failed')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "onnxruntime")
    with pytest.raises(
        InputError, match=r"chmm: this model needs onnxruntime, which does not load \(DLL load failed\)"
    ):
        Detector.load("default")

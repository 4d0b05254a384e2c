import shutil
import subprocess

import pytest

import annotate


@pytest.fixture(scope="session")
def proposals(session_wav):
    """A has fillers near 1.0 and 4.1 s, and feedback near 10.3 s. B has tokens near 3.1, 6.0 and 7.7 s."""
    return annotate.Detector.load().annotate(session_wav)


@pytest.fixture
def grid(proposals, tmp_path):
    proposals.save(tmp_path / "x.TextGrid")
    return tmp_path / "x.TextGrid"


@pytest.fixture(scope="session")
def in_praat():
    """Opens a TextGrid in real Praat, runs these lines of script on it, and saves it."""
    if not shutil.which("praat"):
        pytest.skip("Praat is not installed")

    def run(path, *lines, save="Save as text file"):
        script = path.with_name(".edit.praat")
        script.write_text("\n".join([f'Read from file: "{path}"', *lines, f'{save}: "{path}"', ""]), "utf-8")
        subprocess.run(["praat", "--run", script], check=True)

    return run

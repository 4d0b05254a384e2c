import os
import subprocess
import sys

import pytest

pty = pytest.importorskip("pty")
termios = pytest.importorskip("termios")

SCRIPT = """
import annotate.cli, annotate.support.progress
annotate.support.progress._DELAY_SECONDS = 0
annotate.cli.main()
"""


def on_a_terminal(*arguments):
    """What the command shows on stderr."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 100))
    with subprocess.Popen(
        [sys.executable, "-c", SCRIPT, *arguments], stderr=theirs, stdout=subprocess.DEVNULL
    ) as process:
        os.close(theirs)
        shown = b""
        with pytest.raises(OSError, match="Input/output"):  # this is how a terminal ends
            while True:
                shown += os.read(ours, 4096)
    os.close(ours)
    assert process.returncode == 0
    return shown.decode()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems end a terminal differently")
@pytest.mark.parametrize(
    ("command", "stages"),
    [
        ("annotate session.wav --out x.TextGrid", ["Reading the audio", "Listening"]),
        ("annotate corpus --out labels", ["Annotating"]),
        ("train corpus --out x.chmm --model classic", ["Reading the recordings", "Fitting the labels"]),
        ("crossval corpus --folds 2", ["Reading the recordings", "Training the folds"]),
        ("turns train corpus --out x.chmm --epochs 2", ["Computing the features", "Training"]),
    ],
)
@pytest.mark.usefixtures("desk")
def test_long_work_shows_a_bar_on_a_terminal(command, stages):
    shown = on_a_terminal(*command.split())
    assert [stage for stage in stages if f"{stage}:   0%|" not in shown] == []


@pytest.mark.usefixtures("desk")
def test_there_is_no_bar_in_a_pipe():
    command = [sys.executable, "-c", SCRIPT, "annotate", "corpus", "--out", "labels"]
    shown = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "[4/4]" in shown
    assert "%|" not in shown

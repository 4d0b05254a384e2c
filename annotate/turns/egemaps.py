"""The paper's 21 eGeMAPS descriptors, through openSMILE, with a window and a hop of 50 ms and no smoothing."""

import re
import shutil
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from annotate.support.errors import import_extra
from annotate.turns.groups import EGEMAPS
from cqt_f0 import SAMPLE_RATE, Signal

_FRAME = SAMPLE_RATE // 20
_BLOCK_FRAMES = 6000


@cache
def _extractor() -> tuple[Any, tempfile.TemporaryDirectory]:
    """The folder holds the changed configuration, and lives as long as the extractor."""
    opensmile = import_extra("opensmile", "egemaps")
    folder = tempfile.TemporaryDirectory()
    config = Path(
        shutil.copytree(
            Path(opensmile.__path__[0], "core", "config"), Path(folder.name, "config"), copy_function=shutil.copyfile
        )
    )
    for part in config.glob("*gemaps/v01a/*_core.lld.conf.inc"):
        framed = re.sub(r"(?m)^(frameSize|frameStep) = .*", r"\1 = 0.050", part.read_text("latin-1"))
        part.write_text(re.sub(r"(?m)^smaWin = .*", "smaWin = 1", framed), "latin-1")
    return opensmile.Smile(str(config / "egemaps" / "v01a" / "eGeMAPSv01a.conf"), "lld"), folder


def egemaps(signal: Signal, frames: int) -> np.ndarray:
    """(frames, 21). openSMILE takes 16-bit samples, and smooths its F0 path with some later frames."""
    result = np.zeros((frames, len(EGEMAPS)), np.float32)
    extractor, _folder = _extractor()
    for first in range(0, frames, _BLOCK_FRAMES):
        count = min(_BLOCK_FRAMES, frames - first)
        samples = signal[first * _FRAME : (first + count + 4) * _FRAME].clip(-1, 1 - 2**-15)
        found = extractor.process_signal(np.pad(samples, (0, (count + 4) * _FRAME - len(samples))), SAMPLE_RATE)
        result[first : first + count] = np.nan_to_num(found[list(EGEMAPS.values())].to_numpy()[:count])
    return result

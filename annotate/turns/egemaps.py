"""The paper's 21 eGeMAPS descriptors, through openSMILE, with a window and a hop of 50 ms and no smoothing."""

import re
import shutil
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from annotate.support.errors import import_extra
from chmm.turns import RATE
from cqt_f0 import SAMPLE_RATE, Signal

EGEMAPS = {  # our names for openSMILE's
    "f0": "F0semitoneFrom27.5Hz_sma3nz",
    "jitter": "jitterLocal_sma3nz",
    "shimmer": "shimmerLocaldB_sma3nz",
    "hnr": "HNRdBACF_sma3nz",
    "loudness": "Loudness_sma3",
    "alpha-ratio": "alphaRatio_sma3",
    "hammarberg": "hammarbergIndex_sma3",
    "flux": "spectralFlux_sma3",
    "slope0-500": "slope0-500_sma3",
    "slope500-1500": "slope500-1500_sma3",
    **{f"f{n}": f"F{n}frequency_sma3nz" for n in (1, 2, 3)},
    "f1-bandwidth": "F1bandwidth_sma3nz",
    **{f"f{n}-amplitude": f"F{n}amplitudeLogRelF0_sma3nz" for n in (1, 2, 3)},
    **{f"mfcc{n}": f"mfcc{n}_sma3" for n in (1, 2, 3, 4)},
}
_FRAME = SAMPLE_RATE // RATE
_EXTRA_FRAMES = 4  # openSMILE gives nothing for the last few that it is handed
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
        samples = signal[first * _FRAME : (first + count + _EXTRA_FRAMES) * _FRAME].clip(-1, 1 - 2**-15)
        found = extractor.process_signal(
            np.pad(samples, (0, (count + _EXTRA_FRAMES) * _FRAME - len(samples))), SAMPLE_RATE
        )
        result[first : first + count] = np.nan_to_num(found[list(EGEMAPS.values())].to_numpy()[:count])
    return result

"""The bottleneck network's inputs from audio, its targets from phone tiers, and its outputs at 50 ms."""

import numpy as np

import cqt_f0
from annotate.corpus.pairing import labelled_recordings
from annotate.labels.names import fold
from annotate.speakers.recording import Recording
from annotate.storage.label_file import LabelFile
from annotate.support.errors import InputError, import_extra
from annotate.support.files import PathLike
from chmm.turns import RATE
from chmm.turns.bottleneck import WIDTH, Bottleneck, train_bottleneck
from cqt_f0.mel import mfcc_block

_DELAY = 6  # frames of 10 ms
_PARTS = 3  # of each phone, which stand in for the paper's senones
_REACH = 2  # of the deltas, in frames
_PER_FRAME = cqt_f0.FRAME_RATE // RATE  # frames of 10 ms in one of 50 ms


def _cepstra(signal: cqt_f0.Signal, frames: int) -> np.ndarray:
    """(frames, 36). The deltas lag by their reach, so that the paper's delay covers all that looks ahead."""
    parts = [mfcc_block(signal, range(frames), floor=1e-10)[:, 1:]]
    for _ in range(2):
        parts.append(cqt_f0.deltas(np.pad(parts[-1], ((_REACH, 0), (0, 0)), "edge"), reach=_REACH)[:frames])
    return np.hstack(parts)


def phonetic(bottleneck: Bottleneck, signal: cqt_f0.Signal, frames: int) -> np.ndarray:
    """(frames, 64): the bottleneck's outputs, delayed and averaged over each 50 ms."""
    delayed = np.pad(bottleneck(_cepstra(signal, _PER_FRAME * frames + 1)), ((_DELAY, 0), (0, 0)))
    return delayed[: _PER_FRAME * frames].reshape(frames, _PER_FRAME, WIDTH).mean(axis=1)


def fit_bottleneck(corpus: PathLike, *, epochs: int = 5, seed: int = 0) -> Bottleneck:
    """From audio beside label files with a tier "phones", or one for each channel whose name ends so."""
    import_extra("torch", "train")
    numbers: dict[str, int] = {}
    cepstra, classes = [], []
    for source, labels, _ in labelled_recordings(corpus):
        tiers = [tier for tier in LabelFile(labels).document.tiers if fold(tier.name).endswith(("phones", "phone"))]
        recording = Recording.read(source)
        if len(tiers) != len(recording.speakers):
            raise InputError(
                f"{labels}: needs a tier of phones for each channel, such as 'A phones'; a forced aligner makes them"
            )
        for tier, speaker in zip(sorted(tiers, key=lambda tier: fold(tier.name)), recording.speakers, strict=True):
            cepstra.append(_cepstra(speaker.track, recording.frames))
            classes.append(own := np.zeros(recording.frames, np.int64))
            for span in (span for span in tier.spans if span.label.strip()):
                count, number = len(own[span.frames]), numbers.setdefault(span.label.strip(), len(numbers))
                own[span.frames] = 1 + _PARTS * number + np.arange(count) * _PARTS // max(count, 1)
    return train_bottleneck(np.concatenate(cepstra), np.concatenate(classes), epochs=epochs, seed=seed)

"""The cast. No source voice is heard in both the training and the test split."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from recipes.simulator.engines import Kokoro, Piper
from recipes.simulator.prosody import Manner

KOKORO_VOICES = {
    "train": (
        "af_alloy af_aoede af_bella af_heart af_jessica af_kore af_nicole af_nova af_sky am_adam am_echo am_eric "
        "am_fenrir am_liam am_onyx am_puck am_santa bf_alice bf_isabella bf_lily bm_daniel bm_fable bm_lewis "
        "ef_dora em_alex em_santa ff_siwis hf_alpha hf_beta hm_psi if_sara im_nicola jf_alpha jf_gongitsune "
        "jf_nezumi jf_tebukuro jm_kumo pf_dora pm_alex pm_santa zf_xiaobei zf_xiaoxiao zf_xiaoyi zm_yunjian "
        "zm_yunxi zm_yunxia"
    ).split(),
    "test": "af_river af_sarah am_michael bf_emma bm_george hm_omega zf_xiaoni zm_yunyang".split(),
}
PIPER_VOICES = {"train": ["bryce", "john", "kristin", "ljspeech"], "test": ["norman"]}


@dataclass(frozen=True)
class Voice:
    name: str
    engine: Kokoro | Piper
    formant_shift: float
    manner: Manner
    brisk: bool  # runs feedback into the next word, with the engine's own timing and melody


def cast_voice(
    split: str, kokoro_archive: Path, *, kokoro: bool, brisk: bool = False, rng: np.random.Generator
) -> Voice:
    """Kokoro has the variety and Piper is eight times faster, so Piper's few voices are altered more."""
    engine: Kokoro | Piper
    if kokoro:
        main, other = map(str, rng.choice(KOKORO_VOICES[split], 2, replace=False))
        share = rng.uniform(0.6, 1)
        name, engine, spread = f"{main}+{other}", Kokoro(kokoro_archive, {main: share, other: 1 - share}), 1
    else:
        name = str(rng.choice(PIPER_VOICES[split]))
        engine, spread = Piper(name), 2
    return Voice(
        name,
        engine,
        formant_shift=float(np.exp(rng.uniform(-0.07, 0.07) * spread)),
        manner=Manner(rng.uniform(-1.5, 1.5) * spread, rng.uniform(0.5, 1.2), float(rng.choice([0, 0.15, 0.5]))),
        brisk=brisk,
    )

"""Real sounds that are not talk: coughs, breaths and laughs, and the rooms, music and babble around a conversation."""

from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import soundfile
import soxr
from scipy import signal

from cqt_f0 import HOP, find_activity, frame_power
from recipes.banks import Part, read_bank
from recipes.simulator import RATE, sounds
from recipes.simulator.acoustics import convolve, decibels, room_response
from recipes.simulator.sounds import unit_power
from recipes.simulator.staging import SPEECH_LEVEL, Dialogue
from recipes.splicing.cutting import faded, voiced_part
from recipes.splicing.hosts import Host
from recipes.splicing.reshaping import pick

_ACTED_NOISES = "cough cry damage death gasp grunting laugh sigh sneeze sniff throat-clear burp".split()
# How often each kind of noise is drawn. Those made with the voice are most like tokens. Any other counts 1.
_NOISE_SHARES = {"cough": 10, "throat-clear": 12, "sneeze": 7, "laugh": 7, "breath": 6, "yawn": 7, "sigh": 4}
_NOISES_A_MINUTE = 9
_LONGEST_NOISE = 3 * RATE


@dataclass(frozen=True)
class Surroundings:
    noises: dict[str, list[np.ndarray]]  # by kind
    backgrounds: list[np.ndarray]
    rooms: list[np.ndarray]
    hosts: list[Host]

    @classmethod
    def load(cls, train: Path, part: Part, hosts: list[Host]) -> Surroundings:
        noises = defaultdict[str, list[np.ndarray]](list)
        for clip in (clip for bank in ("noises", "coughs-breaths", "acted") for clip in read_bank(train, bank, part)):
            if not clip.speaker.startswith("acted") or clip.label in _ACTED_NOISES:
                noises[clip.label] += _bursts(clip.samples)
        held = (voiced_part(clip.samples) for clip in read_bank(train, "vowels", part))
        noises["yawn"] = [vowel for vowel in held if len(vowel) > 1.5 * RATE]
        # The backgrounds are too few to divide.
        backgrounds = [clip.samples for own in ("train", part) for clip in read_bank(train, "backgrounds", own)]
        rooms = [_room(train / "rooms" / f"{name}.flac") for name in ("basement", "bedroom", "living-room")]
        return cls(noises, backgrounds, rooms, hosts)

    def noise(self, rng: np.random.Generator) -> np.ndarray:
        """One noise at unit power, as a larger or a smaller person might have made it."""
        shares = np.array([_NOISE_SHARES.get(kind, 1) for kind in self.noises])
        kind = str(rng.choice(list(self.noises), p=shares / shares.sum()))
        sound = pick(self.noises[kind], rng)
        if kind == "yawn":
            sound = _yawn(sound, rng)
        elif kind in ("cough", "throat-clear", "sneeze", "laugh") and rng.random() < 0.3:  # with the mouth closed
            sound = signal.lfilter(*signal.butter(1, rng.uniform(250, 900), fs=RATE), sound)
        return faded(soxr.resample(sound, RATE * np.exp(rng.uniform(-0.25, 0.3)), RATE)[:_LONGEST_NOISE], 0.005, 0.03)

    def background(self, length: int, rng: np.random.Generator, *, lone_talker: bool = False) -> np.ndarray:
        """Music, a crowd or an appliance, at the level at which it is heard.

        It may be a `lone_talker` only where each person has a microphone. In a mix, a faint voice is a speaker's.
        """
        kind = rng.choice(["recorded", "tune", "talk"], p=[0.4, 0.15, 0.45])
        if kind == "recorded":
            recorded = pick(self.backgrounds, rng)
            sound = np.resize(np.roll(recorded, rng.integers(len(recorded)))[:length], length)
        elif kind == "tune":
            sound = sounds.tune(length, rng)
        else:
            talkers = pick([1, 4, 6] if lone_talker else [4, 6], rng)
            sound = np.sum([self._talk(length, rng) for _ in range(talkers)], axis=0)
        heard = convolve(sound, room_response(rng.uniform(0.2, 0.7), rng.uniform(-3, 10), rng))
        return unit_power(heard) * np.float32(SPEECH_LEVEL * decibels(-24, -11 if kind == "talk" else -7, rng))

    def _talk(self, length: int, rng: np.random.Generator) -> np.ndarray:
        units = pick(self.hosts, rng).units
        return np.resize(np.concatenate([np.pad(pick(units, rng), (0, 15 * HOP)) for _ in range(12)]), length)

    def disturb(self, track: np.ndarray, background: np.ndarray | None, rng: np.random.Generator) -> np.ndarray:
        """A dry track with real noises in its pauses, perhaps in a real room, and with the background."""
        track = track.copy()
        for _ in range(rng.poisson(rng.uniform(0, 2) * _NOISES_A_MINUTE * len(track) / RATE / 60)):
            sound = self.noise(rng)[: len(track)] * np.float32(SPEECH_LEVEL * decibels(-18, 3, rng))
            start = rng.integers(len(track) - len(sound) + 1)
            if np.abs(track[start : start + len(sound)]).max() < SPEECH_LEVEL / 10:
                track[start : start + len(sound)] += sound
        if rng.random() < 0.2:
            room = pick(self.rooms, rng) * np.float32(decibels(-18, -2, rng))
            track = (track + convolve(track, room)) / np.sqrt(1 + np.square(room).sum())
        return track if background is None else track + background * np.float32(decibels(-3, 3, rng))

    def around(self, dialogue: Dialogue, behind: np.ndarray | None, rng: np.random.Generator) -> Dialogue:
        return replace(dialogue, samples=np.column_stack([self.disturb(x, behind, rng) for x in dialogue.samples.T]))


def _bursts(clip: np.ndarray) -> list[np.ndarray]:
    units = find_activity(frame_power(np.pad(clip, (0, RATE)))).units
    return [clip[max(start - 2, 0) * HOP : (stop + 5) * HOP] for start, stop in units if stop - start >= 12]


def _room(path: Path) -> np.ndarray:
    """Its response from the direct sound on, with unit energy."""
    response = soxr.resample(*soundfile.read(path, dtype="float32", always_2d=True), RATE)[:, 0]
    response = response[np.abs(response).argmax() :][:RATE]
    return response / np.linalg.norm(response)


def _yawn(vowel: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The data has no yawns. This is a long vowel that slides down in pitch and resonance, and dissolves in breath."""
    length = round(rng.uniform(0.9, 2.4) * RATE)
    position = np.linspace(0, 1, length)
    speed = np.interp(position, [0, rng.uniform(0.1, 0.5), 1], rng.uniform([1.0, 1.2, 0.55], [1.6, 1.8, 0.95]))
    there_and_back = np.r_[vowel, vowel[::-1]]
    voice = unit_power(
        np.interp(np.cumsum(speed) % len(there_and_back), np.arange(len(there_and_back)), there_and_back)
    )
    air = sounds.breath(rng)
    air = np.resize(air[len(air) // 3 : -len(air) // 3], length)
    swell = np.sin(np.pi * position ** rng.uniform(0.5, 1.2)) ** 0.7
    return (voice + unit_power(air) * decibels(-22, -4, rng) * (0.4 + position)) * swell

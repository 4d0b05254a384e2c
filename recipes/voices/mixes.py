"""Conversations at one microphone or one stereo recorder, made of voices that the voice network never heard.

The voices are real. Most of the turns, the rooms and the noise are simulated; the office is a real room.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
import soxr
from scipy import signal

from cqt_f0 import HOP, SAMPLE_RATE, find_activity, frame_power
from recipes.banks import bank_clips
from recipes.simulator import sounds
from recipes.simulator.acoustics import convolve, decibels, microphone_response, room_response
from recipes.voices.people import Person, load_people, load_talkers, read_channels

_FEWEST_SECONDS = 8  # of a person's talk
_MEDIAN_TURN, _TURN_SPREAD = 2.0, 0.9  # in seconds, and in their logarithm
_RESPONSES_A_SECOND = 0.12
_OFFICE_DIRECTIONS = 37
_PEOPLE_SHARES = {1: 0.2, 2: 0.4, 3: 0.2, 4: 0.2}
_SETTING_SHARES = {"mono": 0.4, "headsets": 0.2, "telephone": 0.15, "stereo": 0.17, "office": 0.08}
_MOVING_SHARE = 0.4  # of the people, who shift in their seats
_NOISES_A_MINUTE = 2
_EPISODE_SHARE = 0.35  # of the mixes
_MONOLOGUE_UNITS = (12, 40, 120)


class Mix(NamedTuple):
    kind: str
    samples: np.ndarray  # (samples, channels)
    talking: np.ndarray  # (people, frames)


class Material(NamedTuple):
    train: Path
    readers: list[Person]  # these say little
    talkers: list[list[Person]]
    noises: list[np.ndarray]  # laughs, coughs, knocks and the like, at unit power

    @classmethod
    def load(cls, train: Path) -> Material:
        held_out = (person for person in load_people(train) if person.is_held_out)
        readers = [p for p in held_out if p.seconds >= _FEWEST_SECONDS and p.name.startswith(("read", "parliament"))]
        noises = [sounds.unit_power(clip[: 2 * SAMPLE_RATE]) for _, clip in bank_clips(train, "noises")]
        return cls(train, readers, load_talkers(train), noises)


def _cast_readers(readers: Sequence[Person], count: int, rng: np.random.Generator) -> list[Person]:
    """People of one corpus, so that neither language nor equipment gives them away."""
    corpus = readers[int(rng.integers(len(readers)))].name[: len("parliament")]
    alike = [person for person in readers if person.name.startswith(corpus)]
    return [alike[position] for position in rng.choice(len(alike), count, replace=False)]


def _cast_talkers(talkers: Sequence[Sequence[Person]], count: int, rng: np.random.Generator) -> list[Person]:
    """Some of each one's talk, a little faster or slower. Two calls of one corpus may share a speaker."""
    by_corpus: dict[str, Sequence[Person]] = {}
    for position in rng.permutation(len(talkers)):
        name = talkers[position][0].name
        by_corpus.setdefault(name if name.startswith("en_") else name.partition("_")[0], talkers[position])
    people, units = [person for own in by_corpus.values() for person in own], round(np.exp(rng.uniform(1.5, 4.3)))
    cast = []
    for name, talk in (people[position] for position in rng.choice(len(people), count, replace=False)):
        first, speed = rng.integers(max(len(talk) - units, 1)), rng.uniform(0.88, 1.12)
        cast.append(Person(name, [soxr.resample(unit, speed, 1, "LQ") for unit in talk[first : first + units]]))
    return cast


def _quietest(talk: np.ndarray, first: float, last: float) -> int:
    """The sample between these seconds at which a cut is least heard."""
    start, stop = (round(seconds * SAMPLE_RATE / HOP) for seconds in (first, last))
    power = frame_power(talk[start * HOP : stop * HOP])
    return (start + int(power.argmin())) * HOP if len(power) else len(talk)


def _converse(people: Sequence[Person], rng: np.random.Generator) -> np.ndarray:
    """Dry tracks (people, samples) of turns and short responses. It ends when the next speaker has nothing left."""
    pause = np.zeros(SAMPLE_RATE // 5, np.float32)
    left = [np.concatenate([part for unit in person.units for part in (unit, pause)]) for person in people]
    tracks = np.zeros((len(people), sum(map(len, left)) * 4), np.float32)
    shares, busy_until = rng.dirichlet(np.full(len(people), rng.choice([1, 4]))), np.zeros(len(people), int)

    def say(who: int, start: int, seconds: float) -> None:
        length, start = _quietest(left[who], seconds * 0.8, seconds * 1.2), max(start, busy_until[who])
        tracks[who, start : start + length], left[who] = left[who][:length], left[who][length:]
        busy_until[who] = start + length

    def someone_but(who: int) -> int:
        chances = shares * (np.arange(len(people)) != who) if len(people) > 1 else shares
        return int(rng.choice(len(people), p=chances / chances.sum()))

    who, start = 0, SAMPLE_RATE // 2
    while len(left[who]) > SAMPLE_RATE // 2:
        seconds = np.clip(_MEDIAN_TURN * shares[who] * len(people) * rng.lognormal(0, _TURN_SPREAD), 0.4, 12)
        say(who, start, seconds)
        for _ in range(rng.poisson(seconds * _RESPONSES_A_SECOND) if len(people) > 1 else 0):
            say(someone_but(who), rng.integers(start, busy_until[who] + 1), rng.uniform(0.3, 0.5))
        start = max(start, busy_until[who] + round(rng.normal(0.3, 0.45) * SAMPLE_RATE))
        who = someone_but(who)
    return tracks[:, : busy_until.max() + SAMPLE_RATE // 2]


def _in_room(track: np.ndarray, reverberation: float, side: float | None, rng: np.random.Generator) -> np.ndarray:
    """(channels, samples). With a `side` from -1 to 1, there are two microphones a hand's breadth apart."""
    direct = rng.uniform(2, 25)

    def from_one_place() -> np.ndarray:
        facings = [0.0] if side is None else [-side, side]
        responses = (np.pad(room_response(reverberation, direct, rng), (round(4 + 3 * f), 0)) for f in facings)
        return np.array([convolve(track, r) * 10 ** (-1.5 * f / 20) for r, f in zip(responses, facings, strict=True)])

    heard = from_one_place()
    if rng.random() < _MOVING_SHARE:
        moved = rng.integers(len(track))
        heard[:, moved:] = from_one_place()[:, moved:] * decibels(-4, 4, rng)
    return heard


def _voices(dry: np.ndarray, setting: str, train: Path, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Each person as the microphones hear them: (channels, samples)."""
    if setting == "headsets":  # mixed down, so that no room tells them apart
        yield from dry[:, None]
    elif setting == "office":
        responses = soundfile.read(train / "rooms" / "office-37-directions.flac", dtype="float32")[0]
        directions = rng.choice(np.arange(9, 28, 3), len(dry), replace=False)  # within 45 degrees of straight ahead
        for track, ears in zip(dry, responses.reshape(_OFFICE_DIRECTIONS, -1, 2)[directions], strict=True):
            yield np.array([convolve(track, ear) for ear in ears.T / np.linalg.norm(ears)])
    else:
        reverberation = rng.uniform(0.2, 0.6)
        sides = rng.permutation(np.linspace(-1, 1, max(len(dry), 2))) * rng.uniform(0.3, 1)
        for track, side in zip(dry, sides, strict=False):
            yield _in_room(track, reverberation, side if setting == "stereo" else None, rng)


def _made_alike(dry: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Bring the tracks' mean spectra part of the way together. They differ by their first microphones too."""
    hertz, spectra = signal.welch(dry, SAMPLE_RATE, nperseg=256)
    shapes = np.log(spectra / (spectra.sum(axis=1, keepdims=True) + 1e-20) + 1e-7) / 2
    gains = np.exp(rng.uniform(0.2, 0.9) * (shapes.mean(axis=0) - shapes))
    responses = (signal.firwin2(129, hertz, own, fs=SAMPLE_RATE).astype(np.float32) for own in gains)
    return np.array([convolve(track, own, delay=64) for track, own in zip(dry, responses, strict=True)])


def _talking(dry: np.ndarray) -> np.ndarray:
    return np.array([find_activity(frame_power(track)).speaking for track in dry])


def _add_episode(heard: np.ndarray, rng: np.random.Generator) -> None:
    """Some seconds in which someone bumps the table, or a machine runs, at some place of its own."""
    length = round(rng.uniform(0.1, 0.3) * heard.shape[1])
    if rng.random() < 0.5:
        sound = sounds.coloured_noise(length, rng) * decibels(-28, -10, rng)
    else:
        bumps = [make(rng) * decibels(-12, 0, rng) for make in (sounds.knock, sounds.rumble) for _ in range(10)]
        sound = np.resize(np.concatenate([bumps[n] for n in rng.permutation(len(bumps))]), length)
        sound *= decibels(-15, 0, rng)
    start, side = rng.integers(heard.shape[1] - length), rng.uniform(-1, 1) if len(heard) > 1 else None
    heard[:, start : start + length] += _in_room(sound, 0.3, side, rng)


def _record(kind: str, dry: np.ndarray, material: Material, rng: np.random.Generator) -> Mix:
    """The tracks' loud vowels have a power of 1."""
    setting = str(rng.choice(list(_SETTING_SHARES), p=list(_SETTING_SHARES.values())))
    voices = _voices(_made_alike(dry, rng), setting, material.train, rng)
    heard = np.sum([voice * decibels(-9, 0, rng) for voice in voices], axis=0)
    length = heard.shape[1]
    for _ in range(rng.poisson(_NOISES_A_MINUTE * length / SAMPLE_RATE / 60)):
        sound, start = material.noises[rng.integers(len(material.noises))], rng.integers(length)
        heard[:, start : start + len(sound)] += sound[: length - start] * decibels(-25, -8, rng)
    if rng.random() < _EPISODE_SHARE:
        _add_episode(heard, rng)
    # Some of the talkers are on the telephone, and their bandwidth must not tell them from the others.
    microphone = microphone_response(rng, telephone=setting == "telephone" or (kind == "talkers" and len(dry) > 1))
    noise = decibels(-55, -30, rng)
    channels = [convolve(own + noise * sounds.coloured_noise(length, rng), microphone, delay=128) for own in heard]
    samples = np.column_stack(channels)
    return Mix(kind, (samples / np.abs(samples).max() / 2).astype(np.float32), _talking(dry))


def made_up(material: Material, number: int) -> Mix:
    """The mix with this number. Of each ten, one is a stretch of a real call, with its own turns."""
    rng = np.random.default_rng(number)
    count = int(rng.choice(list(_PEOPLE_SHARES), p=list(_PEOPLE_SHARES.values())))
    if number % 10 == 0:
        calls = sorted(material.train.glob("calls/*.flac"))
        dry = read_channels(calls[rng.integers(len(calls))])
        length = min(round(rng.uniform(25, 240) * SAMPLE_RATE), dry.shape[1])
        start = rng.integers(dry.shape[1] - length + 1)
        return _record("calls", dry[:, start : start + length], material, rng)
    if number % 10 < 5:
        return _record("talkers", _converse(_cast_talkers(material.talkers, count, rng), rng), material, rng)
    return _record("readers", _converse(_cast_readers(material.readers, count, rng), rng), material, rng)


def monologues(material: Material) -> Iterator[Mix]:
    """Single speakers as they were recorded, but for their long pauses: whole, and the talkers also in parts."""
    pause = np.zeros(SAMPLE_RATE // 3, np.float32)
    talkers = [person.units for own in material.talkers for person in own]
    parts = [
        units[first : first + size]
        for units in talkers
        for size in _MONOLOGUE_UNITS
        for first in range(0, len(units) - size, max(size, len(units) // 5))
    ]
    for units in (*talkers, *parts, *(person.units for person in material.readers)):
        track = np.concatenate([part for unit in units for part in (unit, pause)]) / 20
        yield Mix("monologues", track[:, None], _talking(track[None]))

"""A turn-taking model as users hold it: one file, which predicts from audio or from labels."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from annotate.audio.source import AudioLike, Partners, Source
from annotate.formats.kinds import LABEL_SUFFIXES
from annotate.labels.scheme import Scheme
from annotate.support import model_file
from annotate.support.errors import InputError, import_extra
from annotate.support.files import PathLike
from annotate.support.progress import counting
from annotate.turns.conversations import TurnCorpus, build_conversation, gather
from annotate.turns.forecast import Forecast
from annotate.turns.groups import groups_of
from annotate.turns.phonetic import fit_bottleneck
from annotate.turns.stream import PAUSE_SECONDS, Stream
from annotate.turns.transcripts import read_transcript
from chmm.turns import HORIZON, PAPER, RATE, Predictor, Settings, majority_baseline
from chmm.turns.bottleneck import Bottleneck

KIND = "turns"
SHIPPED = Path(__file__).parents[1] / "models" / "turns.chmm"


def bottleneck_for(features: Sequence[str], corpus: PathLike, phones: PathLike | None) -> Bottleneck | None:
    """The phonetic network, trained on `phones` or else on the corpus itself, if any of the features needs it."""
    return fit_bottleneck(phones or corpus) if "phonetic" in groups_of(features) else None


@dataclass(frozen=True, eq=False)
class TurnModel:
    """Predicts, every 50 ms, when each of two speakers will talk in the next three seconds.

    Attributes
    ----------
    predictor : chmm.turns.Predictor
        The network, and how it encodes its features.
    bottleneck : Bottleneck or None
        The network behind the phonetic features, if the model takes them.
    training : mapping
        The settings that it was trained with, and how much data it saw.

    Examples
    --------
    >>> from annotate.turns import TurnModel
    >>> TurnModel.load().features
    ['activity', 'history']
    """

    predictor: Predictor
    bottleneck: Bottleneck | None = None
    training: Mapping[str, Any] = field(default_factory=dict)

    @property
    def features(self) -> list[str]:
        """The names of the features that it takes."""
        return self.predictor.encoding.features

    @classmethod
    def load(cls, model: PathLike = "default") -> TurnModel:
        """Load the shipped model or a model file. Running either needs no torch.

        Parameters
        ----------
        model : str or path, optional
            "default", or the path of a file from `save` or from `chmm turns train`.

        Returns
        -------
        TurnModel

        Examples
        --------
        >>> from annotate.turns import TurnModel
        >>> TurnModel.load("default").features
        ['activity', 'history']
        """
        path = SHIPPED if model == "default" else Path(model)
        if not path.is_file():
            raise InputError(f"{model}: no such model; give default or the path of a file from `chmm turns train`")
        with model_file.opened(path) as (header, arrays, _):
            if header["kind"] != KIND:
                raise InputError(f"{path}: is a detector, for `chmm annotate`")
            layers = [arrays[name] for name in sorted(arrays) if name.startswith("bottleneck")]
            predictor = Predictor.restore(header["predictor"], arrays)
            if predictor.networks[0].outputs != HORIZON or not predictor.encoding.features:
                raise ValueError(f"it does not predict the next {HORIZON} frames")
            groups_of(predictor.encoding.features)  # refuses a feature that this release does not have
            return cls(predictor, Bottleneck(layers) if layers else None, dict(header["training"]))

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the model as one file.

        Parameters
        ----------
        path : str or path
            By custom it ends in .chmm.
        overwrite : bool, optional
            Whether to replace a file that exists.

        Examples
        --------
        >>> from annotate.turns import TurnModel
        >>> TurnModel.load().save("copy.chmm")
        >>> TurnModel.load("copy.chmm").features
        ['activity', 'history']
        """
        predictor, arrays = self.predictor.stored()
        arrays |= {f"bottleneck{n}": layer for n, layer in enumerate(self.bottleneck.layers if self.bottleneck else ())}
        header = {"kind": KIND, "predictor": predictor, "training": self.training}
        model_file.write(Path(path), model_file.Contents(header, arrays), overwrite=overwrite)

    @classmethod
    def train(
        cls,
        corpus: PathLike,
        features: Sequence[str] = ("activity", "history"),
        settings: Settings = PAPER,
        *,
        scheme: Scheme | None = None,
        phones: PathLike | None = None,
        search: bool = False,
        strict: bool = True,
        seed: int = 0,
    ) -> TurnModel:
        """Train a model. This needs the `train` extra.

        Parameters
        ----------
        corpus : str or path
            A folder of label files with or without their audio, or a Map Task release, whose test quads are left out.
        features : sequence of str, optional
            The feature groups to take.
        settings : chmm.turns.Settings, optional
            The network and its training. By default they are the paper's.
        scheme : Scheme, optional
            How the corpus is laid out, if not in chmm's own way.
        phones : str or path, optional
            A corpus with phone tiers for the phonetic network, if this one has none.
        search : bool, optional
            Whether to choose the size and the rates by the paper's grid search.
        strict : bool, optional
            Whether to keep every feature from looking ahead, which the published protocol does not.
        seed : int, optional
            Of the random numbers.

        Returns
        -------
        TurnModel

        Examples
        --------
        >>> from annotate.turns import TurnModel
        >>> from chmm.turns import Settings
        >>> TurnModel.train("corpus/", settings=Settings(hidden=4, epochs=1)).training["data"]["dialogues"]
        4
        """
        import_extra("torch", "train")
        from chmm.turns import experiments, training

        dialogues, bottleneck = TurnCorpus(corpus, scheme), bottleneck_for(features, corpus, phones)
        conversations = dialogues.conversations(features, bottleneck)
        if search:
            tuning = experiments.Experiment(*dialogues.split(conversations, tuning=True), strict)
            settings = tuning.search(features, settings)
        used = dialogues.usual_split(conversations).training
        if not any(len(conversation) > HORIZON for conversation in used):
            raise InputError(f"{corpus}: has no dialogue longer than {HORIZON // RATE} seconds")
        data = {"dialogues": len(used), "minutes": round(sum(map(len, used)) / RATE / 60, 2)}
        record = {"settings": asdict(settings), "strict": strict, "seed": seed, "data": data}
        with counting("Training", settings.epochs * settings.members) as count_epoch:
            predictor = training.train(used, features, settings, strict=strict, seed=seed, after_epoch=count_epoch)
        return cls(predictor, bottleneck, record)

    def evaluate(self, corpus: PathLike, scheme: Scheme | None = None) -> dict[str, dict[str, float]]:
        """Score the model on the paper's four tasks.

        Parameters
        ----------
        corpus : str or path
            A folder of label files, or a Map Task release, of which only the test quads count.
        scheme : Scheme, optional
            How the corpus is laid out, if not in chmm's own way.

        Returns
        -------
        dict of str to dict of str to float
            Each task's weighted F under the "strict" and the "published" protocol, and for the "majority" baseline.
            A task without any events scores NaN.

        Examples
        --------
        >>> from annotate.turns import TurnModel
        >>> list(TurnModel.load().evaluate("corpus/"))
        ['strict', 'published', 'majority']
        """
        dialogues = TurnCorpus(corpus, scheme)
        test = dialogues.usual_split(dialogues.conversations(self.features, self.bottleneck)).test
        return {
            "strict": self.predictor.score(test),
            "published": self.predictor.score(test, strict=False),
            "majority": majority_baseline(conversation.activity for conversation in test),
        }

    def stream(self, rate: int | None = None, *, pause: float = PAUSE_SECONDS, names: Sequence[str] = ()) -> Stream:
        """Begin to predict a dialogue that is still going on.

        Parameters
        ----------
        rate : int, optional
            The sample rate in hertz of the audio for `Stream.push`. Without one, use `Stream.push_frames`.
        pause : float, optional
            The seconds of silence after which hold or shift is decided.
        names : sequence of str, optional
            The two speakers' names. By default they are A and B.

        Returns
        -------
        Stream

        Examples
        --------
        >>> import numpy as np
        >>> from annotate.turns import TurnModel
        >>> TurnModel.load().stream(16000, names=["user", "agent"]).push(np.zeros((800, 2))).speakers
        ['user', 'agent']
        """
        return Stream(self.predictor, rate, pause=pause, names=names)

    def predict(
        self,
        dialogue: AudioLike,
        *,
        rate: float | None = None,
        partner: Partners = None,
        labels: PathLike | None = None,
        scheme: Scheme | None = None,
        pause: float = PAUSE_SECONDS,
    ) -> Forecast:
        """Predict a whole dialogue, as a stream would have heard it.

        Parameters
        ----------
        dialogue : str, path or array of shape (samples, 2)
            Audio with a speaker on each channel, or a label file.
        rate : int, optional
            The sample rate in hertz. Arrays need it.
        partner : str, path or array of shape (samples,), optional
            The second speaker's audio, if each has their own.
        labels : str or path, optional
            The dialogue's label file, for a model that needs words as well as audio.
        scheme : Scheme, optional
            The speakers' channels and names, and how to read the labels.
        pause : float, optional
            The seconds of silence after which hold or shift is decided.

        Returns
        -------
        Forecast

        Examples
        --------
        >>> from annotate.turns import TurnModel
        >>> forecast = TurnModel.load().predict("session.wav")
        >>> {pause.decision for pause in forecast.pauses} <= {"hold", "shift"}
        True
        """
        scheme, source = scheme or Scheme(), None
        if isinstance(dialogue, str | os.PathLike) and Path(dialogue).suffix.lower() in LABEL_SUFFIXES:
            labels = dialogue
        else:
            source = Source.given(dialogue, rate=rate, partner=partner, channels=scheme.channels, names=scheme.names)
        transcript = read_transcript(Path(labels), scheme) if labels else None
        material = gather(self.features, transcript, source, self.bottleneck, listen=source is not None)
        names = scheme.names
        if transcript and not (source and names):
            names = material.transcript.speakers
        return self.stream(pause=pause, names=names).push_frames(build_conversation(self.features, material))

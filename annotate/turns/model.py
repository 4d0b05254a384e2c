"""A turn-taking model as users hold it: one file, which predicts from audio or from labels."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from annotate.corpus.finding import Source
from annotate.formats.kinds import LABEL_SUFFIXES
from annotate.labels.scheme import Scheme
from annotate.support import model_file
from annotate.support.errors import InputError, import_extra
from annotate.support.files import PathLike
from annotate.turns.conversations import TurnCorpus, build_conversation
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
    return fit_bottleneck(phones or corpus) if "phonetic" in groups_of(features) else None


@dataclass(frozen=True, eq=False)
class TurnModel:
    predictor: Predictor
    bottleneck: Bottleneck | None = None
    training: Mapping[str, Any] = field(default_factory=dict)

    @property
    def features(self) -> list[str]:
        return self.predictor.encoding.features

    @classmethod
    def load(cls, model: PathLike = "default") -> "TurnModel":
        path = SHIPPED if model == "default" else Path(model)
        if not path.is_file():
            raise InputError(f"{model}: no such model; give default or the path of a file from `chmm turns train`")
        with model_file.opened(path) as (header, arrays, _):
            if header["kind"] != KIND:
                raise InputError(f"{path}: is a detector, for `chmm annotate`")
            layers = [arrays[name] for name in sorted(arrays) if name.startswith("bottleneck")]
            loaded = cls(
                Predictor.restore(header["predictor"], arrays),
                Bottleneck(layers) if layers else None,
                dict(header["training"]),
            )
            if loaded.predictor.networks[0].outputs != HORIZON or not groups_of(loaded.features):
                raise ValueError("it does not predict the next 60 frames")
            return loaded

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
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
    ) -> "TurnModel":
        """Of Map Task, the test quads are left out. `phones` is a corpus for the phonetic network, if not this one."""
        import_extra("torch", "train")
        from chmm.turns import experiments, training

        dialogues, bottleneck = TurnCorpus(corpus, scheme), bottleneck_for(features, corpus, phones)
        conversations = dialogues.conversations(features, bottleneck)
        if search:
            settings = experiments.Experiment(*dialogues.split(conversations, tuning=True), strict).search(
                features, settings
            )
        used = dialogues.usual_split(conversations).training
        if not any(len(conversation) > HORIZON for conversation in used):
            raise InputError(f"{corpus}: has no dialogue longer than 3 seconds")
        data = {"dialogues": len(used), "minutes": round(sum(map(len, used)) / RATE / 60, 2)}
        record = {"settings": asdict(settings), "strict": strict, "seed": seed, "data": data}
        return cls(training.train(used, features, settings, strict=strict, seed=seed), bottleneck, record)

    def evaluate(self, corpus: PathLike, scheme: Scheme | None = None) -> dict[str, dict[str, float]]:
        """The scores under both protocols, and the majority baseline. Of Map Task, only the test quads count."""
        dialogues = TurnCorpus(corpus, scheme)
        test = dialogues.usual_split(dialogues.conversations(self.features, self.bottleneck)).test
        return {
            "strict": self.predictor.score(test),
            "published": self.predictor.score(test, strict=False),
            "majority": majority_baseline(conversation.activity for conversation in test),
        }

    def stream(self, rate: int | None = None, *, pause: float = PAUSE_SECONDS) -> Stream:
        """For audio at this sample `rate`, or without one for frames. A `pause` of so many seconds gets a decision."""
        return Stream(self.predictor, rate, pause=pause)

    def predict(
        self,
        dialogue: PathLike,
        *,
        partner: PathLike | None = None,
        labels: PathLike | None = None,
        scheme: Scheme | None = None,
        pause: float = PAUSE_SECONDS,
    ) -> Forecast:
        """From audio, as a stream would hear it, with `labels` if the model needs words; or from a label file."""
        scheme, stream, source = scheme or Scheme(), self.stream(pause=pause), None
        if Path(dialogue).suffix.lower() in LABEL_SUFFIXES:
            labels = dialogue
        else:
            source = Source("", Path(dialogue), Path(partner) if partner else None, scheme.channels)
        transcript = read_transcript(Path(labels), scheme) if labels else None
        return stream.push_frames(
            build_conversation(self.features, transcript, source, self.bottleneck, listen=bool(source))
        )

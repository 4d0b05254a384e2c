"""Compares sets of features over repeated trainings, and chooses among features one at a time. This needs torch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from annotate.labels.scheme import Scheme
from annotate.support.errors import import_extra
from annotate.support.files import PathLike
from annotate.support.progress import with_progress
from annotate.turns.conversations import TurnCorpus
from annotate.turns.groups import columns_of
from annotate.turns.model import bottleneck_for
from chmm.turns import Conversation, Settings


@dataclass(frozen=True)
class Study:
    """A corpus, and how to train on it. `TurnModel.train` describes the fields."""

    corpus: PathLike
    scheme: Scheme
    settings: Settings
    phones: PathLike | None = None
    search: bool = False
    strict: bool = True

    def compare(self, feature_sets: Sequence[Sequence[str]], runs: int) -> list[dict[str, Any]]:
        """A row of mean scores for each set. After each but the first comes a row of t-tests against the first."""
        import_extra("torch", "train")
        from chmm.turns.experiments import Experiment, mean, p_values

        dialogues, conversations = self._read([name for names in feature_sets for name in names])
        final, rows, results = Experiment(*dialogues.split(conversations), self.strict), [], []
        for names in with_progress(feature_sets, "Comparing", len(feature_sets)):
            settings = self.settings
            if self.search:
                settings = Experiment(*dialogues.split(conversations, tuning=True), self.strict).search(names, settings)
            results.append(final.repeat(names, settings, runs))
            rows.append({"row": ",".join(names), **mean(results[-1])})
            if len(results) > 1 and runs > 1:
                rows.append({"row": "p against the first", **p_values(results[0], results[-1])})
        return rows

    def select(
        self, features: Sequence[str], given: Sequence[str], steps: int, runs: int
    ) -> Sequence[tuple[str, Mapping[str, float]]]:
        """For each step of a forward selection, the feature that was chosen and every candidate's loss."""
        import_extra("torch", "train")
        from chmm.turns.experiments import Experiment, Grid

        candidates = [name for name in columns_of(features) if name not in given]
        dialogues, conversations = self._read([*candidates, *given])
        tuning = Experiment(*dialogues.split(conversations, tuning=True), self.strict)
        grid = Grid() if self.search else None
        return tuning.select(candidates, self.settings, given=given, steps=steps, runs=runs, grid=grid)

    def _read(self, features: Sequence[str]) -> tuple[TurnCorpus, list[Conversation]]:
        dialogues = TurnCorpus(self.corpus, self.scheme)
        return dialogues, dialogues.conversations(features, bottleneck_for(features, self.corpus, self.phones))

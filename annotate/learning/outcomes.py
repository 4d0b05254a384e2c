"""The results of cross-validation: pooled scores, and a table of them with intervals."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from annotate.metrics.counts import Counts, Key, Scores, as_row, pool
from annotate.storage.annotation import Annotation
from annotate.support.errors import InputError
from annotate.support.files import PathLike
from annotate.support.tables import write_table

_RESAMPLES = 2000
_INTERVAL = (0.025, 0.975)
_DIGITS = 4


@dataclass(frozen=True)
class Outcome:
    """One recording's labels and counts, from a model that was trained without it."""

    recording: str
    fold: int  # counted from 1
    group: int  # shared by the recordings that have a speaker in common
    scores: Scores
    reference: Annotation
    detected: Annotation


@dataclass(frozen=True)
class CrossValidation:
    """What `annotate.crossval` found.

    Attributes
    ----------
    outcomes : mapping of str to list of Outcome
        For each configuration, every recording's held-out labels and counts.

    Examples
    --------
    >>> import annotate
    >>> result = annotate.crossval("corpus/", annotate.Classic(), folds=2)
    >>> sorted(outcome.fold for outcome in result.outcomes["classic"])
    [1, 1, 2, 2]
    """

    outcomes: Mapping[str, Sequence[Outcome]]

    def of(self, configuration: str | None = None) -> Sequence[Outcome]:
        """The outcomes of one configuration, by default the first."""
        if configuration is not None and configuration not in self.outcomes:
            raise InputError(f"{configuration!r} is not one of {', '.join(self.outcomes)}")
        return self.outcomes[configuration or next(iter(self.outcomes))]

    def pooled(self, configuration: str | None = None) -> Scores:
        """Add up the scores of all the folds.

        Parameters
        ----------
        configuration : str, optional
            One of the names that were given to `crossval`. By default it is the first.

        Returns
        -------
        dict of (str, str) to Counts
            As `annotate.evaluate` returns them.

        Examples
        --------
        >>> import annotate
        >>> result = annotate.crossval("corpus/", annotate.Classic(), folds=2)
        >>> result.pooled()["filler", "event"].true
        12
        """
        return pool(outcome.scores for outcome in self.of(configuration))

    def rows(self) -> list[dict[str, Any]]:
        """A row for each configuration, fold (and then "pooled"), label and measure, with F's 95% interval."""
        rows = []
        for configuration, outcomes in self.outcomes.items():
            folds = {str(n): [o for o in outcomes if o.fold == n] for n in sorted({o.fold for o in outcomes})}
            for fold, members in (folds | {"pooled": list(outcomes)}).items():
                for key, counts in pool(outcome.scores for outcome in members).items():
                    low, high = _interval(members, key)
                    row = {"configuration": configuration, "fold": fold, **as_row(key, counts)}
                    rows.append(row | {"f_low": low, "f_high": high})
        return rows

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write `rows` to a file.

        Parameters
        ----------
        path : str or path
            Its suffix names the format: .csv, .tsv or .json.
        overwrite : bool, optional
            Whether to replace a file that exists.

        Examples
        --------
        >>> import annotate
        >>> annotate.crossval("corpus/", annotate.Classic(), folds=2).save("scores.csv")
        >>> open("scores.csv").readline().split(",")[:4]
        ['configuration', 'fold', 'label', 'measure']
        """
        write_table(Path(path), self.rows(), overwrite=overwrite)


def _interval(outcomes: Sequence[Outcome], key: Key) -> tuple[float | None, float | None]:
    """A bootstrap over whole groups, since the frames of one dialogue are not independent. One group gives none."""
    groups: dict[int, Counts] = defaultdict(Counts)
    for outcome in outcomes:
        groups[outcome.group] += outcome.scores.get(key, Counts())
    if len(groups) < 2:
        return None, None
    draws = np.random.default_rng(0).multinomial(len(groups), [1 / len(groups)] * len(groups), _RESAMPLES)
    resampled = (Counts(*totals) for totals in (draws @ [astuple(counts) for counts in groups.values()]).tolist())
    values = [counts.f for counts in resampled if (counts.true or counts.found) and not math.isnan(counts.f)]
    if not values:
        return None, None
    low, high = np.quantile(values, _INTERVAL).round(_DIGITS).tolist()
    return low, high

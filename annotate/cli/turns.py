"""chmm turns train | evaluate | select | predict"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from annotate.cli import options
from annotate.cli.output import print_table
from annotate.labels.scheme import Scheme
from annotate.support.errors import InputError, import_extra

if TYPE_CHECKING:
    from chmm.turns import Settings
    from chmm.turns.experiments import Experiment

_FEATURES_HELP = "From activity, history, words, pos, tokens, noises, role, acoustic, egemaps and phonetic."


@click.group()
def turns() -> None:
    """Predict who speaks next."""


def _names(text: str) -> list[str]:
    return list(dict.fromkeys(name.strip() for name in text.split(",")))


def _training_options(command: Callable[..., None]) -> Callable[..., None]:
    decorators = (
        click.argument("corpus", type=options.PATH),
        click.option("--improved", is_flag=True, help="Train the improved network instead of the paper's."),
        click.option("--hidden", type=click.IntRange(1, 1024), help="LSTM units.  [default: 60]"),
        click.option("--epochs", type=click.IntRange(1), help="The most epochs.  [default: 100]"),
        click.option("--loss", type=click.Choice(["bce", "mae"]), help="[default: bce]"),
        click.option("--search", is_flag=True, help="Choose the size and the rates by the paper's grid search."),
        click.option("--strict/--published", default=True, help="The protocol to train under.  [default: strict]"),
        click.option("--phones", type=options.PATH, help="A phone-aligned corpus, for the phonetic features."),
    )
    for decorator in reversed(decorators):
        command = decorator(command)
    return options.scheme()(command)


def _settings(improved: bool, **choices: Any) -> "Settings":
    from chmm.turns import IMPROVED, PAPER

    return replace(IMPROVED if improved else PAPER, **{name: value for name, value in choices.items() if value})


def _experiments(
    corpus: Path, scheme: Scheme, features: Sequence[str], phones: Path | None, strict: bool
) -> Callable[[bool], "Experiment"]:
    """Gives the experiment for tuning, or the final one."""
    import_extra("torch", "train")
    from annotate.turns.conversations import TurnCorpus
    from annotate.turns.model import bottleneck_for
    from chmm.turns.experiments import Experiment

    dialogues = TurnCorpus(corpus, scheme)
    conversations = dialogues.conversations(features, bottleneck_for(features, corpus, phones))
    return lambda tuning: Experiment(*dialogues.split(conversations, tuning=tuning), strict)


@turns.command()
@_training_options
@click.option(
    "--features", type=_names, default="activity,history", show_default=True, metavar="A,B", help=_FEATURES_HELP
)
@click.option("--seed", type=click.IntRange(0, 2**31), default=0)
@click.option("--out", type=options.PATH, required=True, help="The model file to write.")
@options.overwrite
def train(corpus: Path, features: list[str], out: Path, overwrite: bool, **choices: Any) -> None:
    """Train on CORPUS: a Map Task release, or a folder of label files with or without audio."""
    from annotate.support.files import require_writable
    from annotate.turns import TurnModel

    require_writable(out, overwrite=overwrite)
    passed = {name: choices.pop(name) for name in ("scheme", "phones", "search", "strict", "seed")}
    model = TurnModel.train(corpus, features, _settings(**choices), **passed)
    model.save(out, overwrite=overwrite)
    data = model.training["data"]
    click.echo(f"{out}: trained on {data['dialogues']} dialogues, {data['minutes']:g} minutes")


@turns.command()
@_training_options
@click.option("--model", help="The model to score.  [default: default]")
@click.option(
    "--features", type=_names, multiple=True, metavar="A,B", help="Instead, train on these. Repeat to compare."
)
@click.option("--runs", type=click.IntRange(1), default=10, show_default=True, help="For each set of features.")
@options.table_out
@options.overwrite
def evaluate(
    corpus: Path,
    scheme: Scheme,
    model: str | None,
    features: tuple[list[str], ...],
    runs: int,
    search: bool,
    strict: bool,
    phones: Path | None,
    out: Path | None,
    overwrite: bool,
    **choices: Any,
) -> None:
    """Score a model on CORPUS, or compare sets of features over repeated runs, by t-tests against the first."""
    from annotate.support.tables import require_table_path, write_table
    from annotate.turns import TurnModel

    if out:
        require_table_path(out, overwrite=overwrite)
    if model if features else search or any(choices.values()):
        raise InputError("give either --model to score, or --features and the options to train with")
    if not features:
        rows = [
            {"row": name, **scores}
            for name, scores in TurnModel.load(model or "default").evaluate(corpus, scheme).items()
        ]
    else:
        experiment = _experiments(corpus, scheme, [name for names in features for name in names], phones, strict)
        from chmm.turns.experiments import mean, p_values

        rows, results = [], []
        for names in features:
            settings = experiment(True).search(names, _settings(**choices)) if search else _settings(**choices)
            results.append(experiment(False).repeat(names, settings, runs))
            rows.append({"row": ",".join(names), **mean(results[-1])})
            rows += (
                [{"row": "p against the first", **p_values(results[0], results[-1])}]
                if results[1:] and runs > 1
                else []
            )
    rows = [{name: None if value != value else value for name, value in row.items()} for row in rows]  # no events: NaN
    if out:
        write_table(out, rows, overwrite=overwrite)
    print_table(rows)


@turns.command()
@_training_options
@click.option("--features", type=_names, default="acoustic", show_default=True, metavar="A,B", help="The candidates.")
@click.option("--given", type=_names, metavar="A,B", help="Features that every network has.")
@click.option("--steps", type=click.IntRange(1), default=10, show_default=True)
@click.option("--runs", type=click.IntRange(1), default=1, show_default=True, help="For each candidate.")
@click.option("--plot", type=options.PATH, help="Draw the losses in this .png, .svg or .pdf file.")
@options.table_out
@options.overwrite
def select(
    corpus: Path,
    scheme: Scheme,
    features: list[str],
    given: list[str] | None,
    steps: int,
    runs: int,
    search: bool,
    strict: bool,
    phones: Path | None,
    plot: Path | None,
    out: Path | None,
    overwrite: bool,
    **choices: Any,
) -> None:
    """Sequential forward selection, on dialogues held out of CORPUS's training part."""
    from annotate import plots
    from annotate.support.tables import require_table_path, write_table
    from annotate.turns.groups import columns_of

    for path, require in ((out, require_table_path), (plot, plots.require_picture_path)):
        if path:
            require(path, overwrite=overwrite)
    candidates, given = [name for name in columns_of(features) if name not in (given or ())], given or []
    experiment = _experiments(corpus, scheme, candidates + given, phones, strict)(True)
    from chmm.turns.experiments import Grid

    chosen = experiment.select(
        candidates, _settings(**choices), given=given, steps=steps, runs=runs, grid=Grid() if search else None
    )
    rows = [{"step": n, "feature": name, "loss": losses[name]} for n, (name, losses) in enumerate(chosen, 1)]
    if out:
        write_table(out, rows, overwrite=overwrite)
    if plot:
        plots.selection(chosen).save(plot, overwrite=overwrite)
    print_table(rows)


@turns.command()
@click.argument("dialogue", type=options.PATH)
@click.option(
    "--out", type=options.PATH, multiple=True, required=True, help="A .csv, .TextGrid or .eaf. May be repeated."
)
@options.partner
@click.option("--labels", type=options.PATH, help="The dialogue's label file, for a model that needs words.")
@click.option("--model", default="default", show_default=True)
@click.option("--pause", type=float, default=0.25, show_default=True, help="Seconds of silence before a decision.")
@options.overwrite
@options.scheme(*options.LABEL_FIELDS, "channels")
def predict(dialogue: Path, out: tuple[Path, ...], model: str, overwrite: bool, **choices: Any) -> None:
    """Each speaker's coming activity in DIALOGUE, audio or labels, and hold or shift at each pause."""
    from annotate.turns import TurnModel
    from annotate.turns.forecast import require_forecast_path

    for path in out:
        require_forecast_path(path, overwrite=overwrite)
    forecast = TurnModel.load(model).predict(dialogue, **choices)
    holds = sum(pause.decision == "hold" for pause in forecast.pauses)
    for path in out:
        forecast.save(path, overwrite=overwrite)
        click.echo(f"{path}: {len(forecast)} frames, {holds} hold, {len(forecast.pauses) - holds} shift")

"""chmm turns predict | train | evaluate | select"""

import math
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from annotate.cli import options
from annotate.cli.output import print_table
from annotate.support.errors import InputError

if TYPE_CHECKING:
    from annotate.turns.comparing import Study


@click.group(
    short_help="Predict who speaks next, and train models that do.",
    epilog=options.examples("chmm turns predict session.wav --out turns.csv"),
)
def turns() -> None:
    """Predict when each of two speakers will talk next, and whether a pause ends a turn."""


def _names(text: str) -> list[str]:
    return list(dict.fromkeys(name.strip() for name in text.split(",")))


_training_options = options.stacked(
    click.argument("corpus", type=options.PATH),
    click.option("--improved", is_flag=True, help="Train the improved network instead of the paper's."),
    click.option(
        "--hidden", type=click.IntRange(1, 1024), help="The number of LSTM units. The paper's network has 60."
    ),
    click.option("--epochs", type=click.IntRange(1), help="The most epochs to train for. The paper's network has 100."),
    click.option("--loss", type=click.Choice(["bce", "mae"]), help="Cross-entropy, the default, or absolute error."),
    click.option("--search", is_flag=True, help="Choose the size and the rates by the paper's grid search."),
    click.option(
        "--strict/--published",
        default=True,
        help="Keep every feature from looking ahead, or follow the paper's protocol.",
    ),
    click.option("--phones", type=options.PATH, help="A corpus with phone tiers, to train the phonetic features on."),
    options.scheme(),
)


def _study(improved: bool, hidden: int | None, epochs: int | None, loss: str | None, **inputs: Any) -> Study:
    from annotate.turns.comparing import Study
    from chmm.turns import IMPROVED, PAPER

    changes: dict[str, Any] = {"hidden": hidden, "epochs": epochs, "loss": loss}
    settings = replace(IMPROVED if improved else PAPER, **{name: value for name, value in changes.items() if value})
    return Study(settings=settings, **inputs)


@turns.command(
    short_help="Predict the turns of one dialogue.",
    epilog=options.examples("chmm turns predict session.wav --out turns.csv --out turns.TextGrid"),
)
@click.argument("dialogue", type=options.PATH)
@click.option(
    "--out",
    type=options.PATH,
    multiple=True,
    required=True,
    help="The .csv, .TextGrid or .eaf file to write. Repeat it for several.",
)
@options.partner
@click.option("--labels", type=options.PATH, help="The dialogue's label file, for a model that needs words.")
@click.option("--model", default="default", help="A model file from `chmm turns train`, if not the default.")
@click.option(
    "--pause", type=float, default=0.25, help="The seconds of silence before a decision. The default is 0.25."
)
@options.overwrite
@options.scheme(*options.LABEL_FIELDS, "channels", "names")
def predict(dialogue: Path, out: tuple[Path, ...], model: str, overwrite: bool, **choices: Any) -> None:
    """Predict each speaker's coming activity in DIALOGUE, and hold or shift at each pause.

    DIALOGUE is a recording with a channel for each of two speakers, or their label file. No prediction uses anything
    later than its own time.
    """
    from annotate.support.files import require_not_input
    from annotate.turns import TurnModel
    from annotate.turns.forecast import require_forecast_path

    for path in out:
        require_not_input(path, [dialogue, choices["labels"], *choices["partner"]])
        require_forecast_path(path, overwrite=overwrite)
    forecast = TurnModel.load(model).predict(dialogue, **choices)
    holds = sum(pause.decision == "hold" for pause in forecast.pauses)
    for path in out:
        forecast.save(path, overwrite=overwrite)
        click.echo(f"{path}: {len(forecast)} frames, {holds} hold, {len(forecast.pauses) - holds} shift")


@turns.command(
    short_help="Train a turn-taking model on your dialogues.",
    epilog=options.examples("chmm turns train corpus/ --out turns.chmm --epochs 5"),
)
@_training_options
@click.option(
    "--features",
    type=_names,
    default="activity,history",
    metavar="NAME,...",
    help="The feature groups to take, such as words or acoustic. The default is activity,history.",
)
@click.option("--seed", type=click.IntRange(0, 2**31), default=0, help="The seed of the random numbers.")
@click.option("--out", type=options.PATH, required=True, help="The model file to write.")
@options.overwrite
def train(features: list[str], seed: int, out: Path, overwrite: bool, **choices: Any) -> None:
    """Train a model on CORPUS, which is a folder of label files with or without audio, or a Map Task release.

    This needs torch, which `pip install 'chmm[train]'` installs.
    """
    from annotate.support.model_file import require_model_path
    from annotate.turns import TurnModel

    require_model_path(out, overwrite=overwrite)
    model = TurnModel.train(features=features, seed=seed, **vars(_study(**choices)))
    model.save(out, overwrite=overwrite)
    data = model.training["data"]
    click.echo(f"{out}: trained on {data['dialogues']} dialogues, {data['minutes']:g} minutes")


@turns.command(
    short_help="Score a model, or compare sets of features.",
    epilog=options.examples(
        "chmm turns evaluate corpus/",
        "chmm turns evaluate corpus/ --features activity --features tokens --epochs 2",
    ),
)
@_training_options
@click.option("--model", help="The model file to score, if not the default.")
@click.option(
    "--features",
    type=_names,
    multiple=True,
    metavar="NAME,...",
    help="Train on these features and score that, instead of a model. Repeat it to compare several sets.",
)
@click.option("--runs", type=click.IntRange(1), default=10, help="The trainings for each set. The default is 10.")
@options.table_out
@options.overwrite
def evaluate(
    model: str | None, features: tuple[list[str], ...], runs: int, out: Path | None, overwrite: bool, **choices: Any
) -> None:
    """Score a model on CORPUS, by the paper's four tasks.

    With --features, train on each set several times instead, and test each against the first.
    """
    from annotate.support.tables import require_table_path, write_table
    from annotate.turns import TurnModel

    if out:
        require_table_path(out, overwrite=overwrite)
    asks_for_training = features or any(choices[name] for name in ("improved", "hidden", "epochs", "loss", "search"))
    if asks_for_training and (model or not features):
        raise InputError("give either --model to score, or --features and the options to train with")
    if features:
        rows = _study(**choices).compare(features, runs)
    else:
        scores = TurnModel.load(model or "default").evaluate(choices["corpus"], choices["scheme"])
        rows = [{"row": name, **own} for name, own in scores.items()]
    rows = [{name: None if _is_nan(value) else value for name, value in row.items()} for row in rows]
    if out:
        write_table(out, rows, overwrite=overwrite)
    print_table(rows)


def _is_nan(value: object) -> bool:
    """A task without any events scores NaN."""
    return isinstance(value, float) and math.isnan(value)


@turns.command(
    short_help="Find which features help most.",
    epilog=options.examples("chmm turns select corpus/ --given activity --steps 1 --epochs 2"),
)
@_training_options
@click.option(
    "--features",
    type=_names,
    default="acoustic",
    metavar="NAME,...",
    help="The candidates. By default they are the columns of acoustic.",
)
@click.option("--given", type=_names, metavar="NAME,...", help="The features that every network has from the start.")
@click.option("--steps", type=click.IntRange(1), default=10, help="How many features to choose. The default is 10.")
@click.option("--runs", type=click.IntRange(1), default=1, help="The trainings for each candidate. The default is 1.")
@click.option("--plot", type=options.PATH, help="Draw the losses in this .png, .svg or .pdf file.")
@options.table_out
@options.overwrite
def select(
    features: list[str],
    given: list[str] | None,
    steps: int,
    runs: int,
    plot: Path | None,
    out: Path | None,
    overwrite: bool,
    **choices: Any,
) -> None:
    """Choose features one at a time, each time the one that lowers the loss most.

    The loss is measured on dialogues that are held out of the training part of CORPUS.
    """
    from annotate import plots
    from annotate.support.tables import require_table_path, write_table

    if out:
        require_table_path(out, overwrite=overwrite)
    if plot:
        plots.require_picture_path(plot, overwrite=overwrite)
    chosen = _study(**choices).select(features, given or [], steps, runs)
    rows = [{"step": n, "feature": name, "loss": losses[name]} for n, (name, losses) in enumerate(chosen, 1)]
    if out:
        write_table(out, rows, overwrite=overwrite)
    if plot:
        plots.selection(chosen).save(plot, overwrite=overwrite)
    print_table(rows)

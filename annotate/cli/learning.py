"""chmm train and chmm crossval"""

from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

import click

from annotate.cli import options
from annotate.cli.output import print_table
from annotate.labels.scheme import Scheme
from annotate.learning.settings import CONFIGURATIONS, FEATURE_SETS, Adapt, Classic, Coupling, FeatureSet, Settings
from annotate.support.errors import InputError

_COMPARISONS = {"configurations": CONFIGURATIONS, "features": FEATURE_SETS}


def _training_options(command: Callable[..., None]) -> Callable[..., None]:
    decorators = (
        click.argument("corpus", type=options.PATH, nargs=-1, required=True),
        click.option(
            "--model", help="A neural model to adapt, or classic to train the paper's system.  [default: default]"
        ),
        click.option(
            "--features", type=click.Choice(get_args(FeatureSet)), help="Classic: the feature set.  [default: pca]"
        ),
        click.option(
            "--coupling",
            type=click.Choice(get_args(Coupling)),
            help="Classic: how to learn the joint transitions.  [default: viterbi]",
        ),
        click.option(
            "--pre-labels/--no-pre-labels", default=None, help="Classic: model the time before tokens.  [default: on]"
        ),
        options.all_checked,
    )
    for decorator in reversed(decorators):
        command = decorator(command)
    return command


def _settings(model: str | None, **choices: Any) -> Settings:
    """The classic model's options imply it."""
    given = {name: value for name, value in choices.items() if value is not None}
    if given and model not in (None, "classic"):
        raise InputError(f"--{next(iter(given)).replace('_', '-')} is an option of --model classic only")
    return Classic(**given) if given or model == "classic" else Adapt(model or "default")


@click.command()
@_training_options
@click.option("--out", type=options.PATH, required=True, help="The model file to write.")
@options.overwrite
@options.scheme()
def train(
    corpus: tuple[Path, ...], all_checked: bool, out: Path, overwrite: bool, scheme: Scheme, **choices: Any
) -> None:
    """Train a model on CORPUS: folders of audio files beside same-named label files."""
    from annotate.learning import training
    from annotate.support.files import require_writable

    require_writable(out, overwrite=overwrite)
    detector = training.train(corpus, _settings(**choices), scheme=scheme, all_checked=all_checked)
    detector.save(out, overwrite=overwrite)
    data = detector.training["data"]
    click.echo(f"{out}: trained on {data['recordings']} recordings, {data['minutes']:g} minutes")


@click.command()
@_training_options
@click.option("--folds", type=int, default=6, show_default=True)
@options.speakers
@click.option("--compare", type=click.Choice(list(_COMPARISONS)), multiple=True, help="The paper's four of either.")
@options.table_out
@click.option("--report", type=options.PATH, help="Also write this .html report, with confusions and a curve.")
@options.overwrite
@options.scheduler
@options.scheme()
def crossval(
    corpus: tuple[Path, ...],
    all_checked: bool,
    folds: int,
    speakers: Path | None,
    compare: tuple[str, ...],
    out: Path | None,
    report: Path | None,
    overwrite: bool,
    scheduler: str | None,
    scheme: Scheme,
    **choices: Any,
) -> None:
    """Cross-validate on CORPUS, by dialogue or by groups of speakers."""
    from annotate.learning import cross_validation as validation
    from annotate.support.tables import require_table_path

    if out:
        require_table_path(out, overwrite=overwrite)
    if report:
        from annotate.report import require_report_path

        require_report_path(report, overwrite=overwrite)
    settings = _settings(**choices)
    if compare and settings not in (Adapt(), Classic()):
        raise InputError("--compare runs the paper's own settings, so it takes no others")
    compared = dict(pair for kind in compare for pair in _COMPARISONS[kind].items())
    result = validation.crossval(
        corpus,
        compared or settings,
        folds=folds,
        speakers=speakers,
        scheme=scheme,
        all_checked=all_checked,
        scheduler=scheduler,
    )
    if out:
        result.save(out, overwrite=overwrite)
    if report:
        result.report().save(report, overwrite=overwrite)
    print_table(result.rows())

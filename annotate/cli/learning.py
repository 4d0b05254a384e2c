"""chmm validate, chmm train and chmm crossval"""

from pathlib import Path
from typing import Any, get_args

import click

from annotate.cli import options
from annotate.cli.output import print_table
from annotate.labels.scheme import Scheme
from annotate.learning.settings import CONFIGURATIONS, FEATURE_SETS, Adapt, Classic, Coupling, FeatureSet, Settings
from annotate.support.errors import InputError

_COMPARISONS = {"configurations": CONFIGURATIONS, "features": FEATURE_SETS}

_corpus = click.argument("corpus", type=options.PATH, nargs=-1, required=True)
_training_options = options.stacked(
    _corpus,
    click.option(
        "--model", help="The model to adapt, if not the default. Give classic to train the paper's system from nothing."
    ),
    click.option(
        "--features", type=click.Choice(get_args(FeatureSet)), help="The classic model's features. The default is pca."
    ),
    click.option(
        "--coupling",
        type=click.Choice(get_args(Coupling)),
        help="How the classic model learns the speakers' joint transitions. The default is viterbi.",
    ),
    click.option(
        "--pre-labels/--no-pre-labels",
        default=None,
        help="Whether the classic model learns the time before each token. By default it does.",
    ),
    options.all_checked,
)


def _settings(model: str | None, **choices: Any) -> Settings:
    """The classic model's options imply it."""
    given = {name: value for name, value in choices.items() if value is not None}
    if given and model not in (None, "classic"):
        raise InputError(f"--{next(iter(given)).replace('_', '-')} is an option of --model classic only")
    return Classic(**given) if given or model == "classic" else Adapt(model or "default")


@click.command(
    short_help="Check a labelled corpus before training on it.", epilog=options.examples("chmm validate corpus/")
)
@_corpus
@options.all_checked
@options.scheme()
def validate(corpus: tuple[Path, ...], all_checked: bool, scheme: Scheme) -> None:
    """List what training would use of CORPUS, and every problem with it.

    CORPUS is one or more folders of audio files beside label files of the same names. The labels are compared with
    the audio. The status is 1 if there is any problem.
    """
    from annotate.learning import validation

    recordings, labels, notes, problems = validation.validate(corpus, scheme, all_checked=all_checked)
    for rows in filter(None, (recordings, labels)):
        print_table(rows)
        click.echo()
    for line in (*(f"Note: {note}" for note in notes), *(f"Problem: {problem}" for problem in problems)):
        click.echo(line)
    minutes = sum(row["minutes"] for row in recordings)
    click.echo(f"{len(recordings)} usable recordings, {minutes:.1f} minutes, {len(problems)} problems")
    raise click.exceptions.Exit(bool(problems))


@click.command(
    short_help="Train a model on your own labels.", epilog=options.examples("chmm train corpus/ --out my.chmm")
)
@_training_options
@click.option("--out", type=options.PATH, required=True, help="The model file to write.")
@options.overwrite
@options.scheme()
def train(
    corpus: tuple[Path, ...], all_checked: bool, out: Path, overwrite: bool, scheme: Scheme, **choices: Any
) -> None:
    """Train a model on CORPUS, which is one or more folders of audio files beside label files of the same names.

    By default this adapts the shipped model, and keeps it as it was unless adapting is a clear gain. A model's labels
    count only where a person has checked them.
    """
    from annotate.learning import training
    from annotate.support.model_file import require_model_path

    require_model_path(out, overwrite=overwrite)
    detector = training.train(corpus, _settings(**choices), scheme=scheme, all_checked=all_checked)
    detector.save(out, overwrite=overwrite)
    data = detector.training["data"]
    click.echo(f"{out}: trained on {data['recordings']} recordings, {data['minutes']:g} minutes")


@click.command(
    short_help="Measure how well training on your labels works.",
    epilog=options.examples("chmm crossval corpus/ --folds 2 --report crossval.html"),
)
@_training_options
@click.option("--folds", type=int, default=6, help="How many parts to split the recordings into. The default is 6.")
@options.speakers
@click.option(
    "--compare",
    type=click.Choice(list(_COMPARISONS)),
    multiple=True,
    help="Compare the paper's four configurations, or its four sets of features.",
)
@options.table_out
@click.option("--report", type=options.PATH, help="Also write this .html report, with the confusions and a curve.")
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
    """Cross-validate on CORPUS: train on some of its recordings and score on the others, in turn.

    The scores of an adapted model are shown beside those of the model as it was. With --speakers, no person is in
    two folds.
    """
    from annotate.corpus.people import read_people
    from annotate.learning import cross_validation
    from annotate.support.files import require_not_input
    from annotate.support.tables import require_table_path

    if out:
        require_not_input(out, [speakers])
        require_table_path(out, overwrite=overwrite)
    if report:
        from annotate.report import Report, report_files, require_report_path

        require_report_path(report, overwrite=overwrite, inputs=[speakers])
        if out and str(out.resolve()).casefold() in (str(file.resolve()).casefold() for file in report_files(report)):
            raise InputError(f"{out}: is also the name of one of the report's tables; choose another")
    settings = _settings(**choices)
    if compare and settings not in (Adapt(), Classic()):
        raise InputError("--compare runs the paper's own settings, so it takes no others")
    compared = dict(pair for kind in compare for pair in _COMPARISONS[kind].items())
    result = cross_validation.crossval(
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
        people = read_people(speakers, scheme.encoding) if speakers else None
        Report.of_crossval(result, people).save(report, overwrite=overwrite)
    print_table(result.rows())

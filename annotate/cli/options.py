"""Options that several commands share."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import Any

import click

from annotate.labels.scheme import Scheme

Command = Callable[..., None]

PATH = click.Path(path_type=Path, readable=False)

overwrite = click.option("--overwrite", is_flag=True, help="Replace an existing output.")
table_out = click.option("--out", type=PATH, help="Also write the scores to this .csv, .tsv or .json file.")
partner = click.option("--partner", type=PATH, help="Speaker B's audio, if each speaker has a file.")
all_checked = click.option("--all-checked", is_flag=True, help="A person has checked all the labels that a model made.")
scheduler = click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
speakers = click.option("--speakers", type=PATH, help="A table of recording,speaker,id and any more columns.")


def _channel_numbers(text: str) -> list[int]:
    return [int(number) for number in text.split(",")]


def _assignment(text: str) -> tuple[str, str]:
    if "=" not in text:
        raise ValueError(f"{text!r} has no = in it")
    theirs, _, ours = text.rpartition("=")
    return theirs.strip(), ours.strip()


_SCHEME_OPTIONS: dict[str, tuple[str, Any, str, str]] = {  # for each field: the flag, its type, its metavar, its help
    "tiers": ("--tier", _assignment, "NAME=A|B", "Give a tier to a speaker."),
    "labels": ("--label", _assignment, "LABEL=CLASS", "Map a label; * is any other."),
    "words": ("--words", str, "LANGUAGE|FILE", "The tiers hold words: derive the classes."),
    "channels": ("--channels", _channel_numbers, "A[,B]", "The speakers' channels, counted from 1."),
    "pair": ("--pair", lambda text: text.split(","), "A,B", "How the names of per-speaker audio files end."),
    "suffix": ("--suffix", str, ".EXT", "The kind of label file in a folder."),
    "label_folder": ("--label-folder", PATH, "PATH", "Where the labels are, if not beside the audio."),
}
LABEL_FIELDS = ("tiers", "labels", "words")
AUDIO_FIELDS = ("channels", "pair", "suffix")


def scheme(*fields: str) -> Callable[[Command], Command]:
    """Adds the options for these fields of a `Scheme`, or for all, and passes the command one `scheme`."""
    fields = fields or tuple(_SCHEME_OPTIONS)

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_scheme(scheme: str | None, **options: Any) -> None:
            stored = Scheme.load(scheme) if scheme else Scheme()
            given = {name: value for name in fields if (value := options.pop(f"scheme_{name}"))}
            given |= {
                name: {**getattr(stored, name), **dict(given[name])} for name in given.keys() & {"tiers", "labels"}
            }
            command(scheme=replace(stored, **given), **options)

        decorated: Command = click.option("--scheme", metavar="FILE", help="The options above, from TOML.")(with_scheme)
        for name in reversed(fields):
            flag, kind, metavar, text = _SCHEME_OPTIONS[name]
            add = click.option(
                flag, f"scheme_{name}", type=kind, multiple=kind is _assignment, metavar=metavar, help=text
            )
            decorated = add(decorated)
        return decorated

    return decorate

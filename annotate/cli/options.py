"""Options that several commands share, and the layout of their help."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import Any, NamedTuple

import click

from annotate.labels.names import MAX_SPEAKERS
from annotate.labels.scheme import Scheme

Command = Callable[..., None]
Decorator = Callable[[Command], Command]

PATH = click.Path(path_type=Path, readable=False)

overwrite = click.option(
    "--overwrite", is_flag=True, help="Replace an output that exists. Labels that hold a person's work are backed up."
)
table_out = click.option("--out", type=PATH, help="Also write the table to this .csv, .tsv or .json file.")
partner = click.option(
    "--partner",
    type=PATH,
    multiple=True,
    help="The next speaker's audio, if each speaker has a file. Repeat it for each further speaker.",
)
all_checked = click.option(
    "--all-checked", is_flag=True, help="Take a model's labels for true. Use it if you have checked them all elsewhere."
)
scheduler = click.option(
    "--scheduler", metavar="ADDRESS", help="Run on the workers of the Dask scheduler at this address."
)
speakers = click.option(
    "--speakers", type=PATH, help="A table of who speaks in each recording, with the columns recording, speaker and id."
)


def examples(*commands: str) -> str:
    """A command's epilog. The backspace keeps click from joining the lines."""
    return "\n".join(["\b", "Examples:" if commands[1:] else "Example:", *(f"  {command}" for command in commands)])


def stacked(*decorators: Decorator) -> Decorator:
    """One decorator that adds these arguments and options in the order given."""

    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def comma_separated(text: str) -> list[str]:
    return text.split(",")


def _numbers(text: str) -> list[int]:
    try:
        return [int(number) for number in comma_separated(text)]
    except ValueError:
        raise ValueError(f"{text!r} is not numbers with commas between them") from None


def _assignment(text: str) -> tuple[str, str]:
    if "=" not in text:
        raise ValueError(f"{text!r} has no = in it")
    theirs, _, ours = text.rpartition("=")
    return theirs.strip(), ours.strip()


class _Option(NamedTuple):
    flag: str
    convert: Any
    metavar: str
    help: str


_SCHEME_OPTIONS = {  # for each field of a Scheme
    "tiers": _Option(
        "--tier", _assignment, "TIER=SPEAKER", "Read this tier as that speaker's. Repeat it for each tier."
    ),
    "labels": _Option(
        "--label", _assignment, "LABEL=CLASS", "Read this label as that class, such as filler. * stands for all others."
    ),
    "words": _Option(
        "--words",
        str,
        "LANGUAGE|FILE",
        "The tiers hold words. Tell the tokens by this language's word list, or by your own.",
    ),
    "encoding": _Option(
        "--encoding", str, "NAME", "The encoding of label files that are not in Unicode, such as shift_jis or cp1251."
    ),
    "channels": _Option("--channels", _numbers, "1,2,...", "Each speaker's channel, counted from 1. By default, all."),
    "names": _Option(
        "--names",
        comma_separated,
        "ANNA,BO,...",
        "The speakers' names, in the order of their channels or files, or in a mix as they first speak.",
    ),
    "voices": _Option(
        "--voices",
        click.IntRange(1, MAX_SPEAKERS),
        "N",
        "How many people share the microphone. By default they are counted. 1 keeps a mix on one tier.",
    ),
    "pair": _Option(
        "--pair", comma_separated, "_A,_B,...", "In a folder with a file for each speaker, how those files' names end."
    ),
    "suffix": _Option("--suffix", str, ".EXT", "In a folder, the kind of label file to read or write."),
    "label_folder": _Option(
        "--label-folder", PATH, "PATH", "The folder of the labels, if they are not beside the audio."
    ),
}
LABEL_FIELDS = ("tiers", "labels", "words", "encoding")
AUDIO_FIELDS = ("channels", "names", "pair", "suffix")


def scheme(*fields: str) -> Decorator:
    """Add the options for these fields of a `Scheme`, or for all, and pass the command one `scheme`."""
    fields = fields or tuple(_SCHEME_OPTIONS)

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_scheme(scheme: str | None, **options: Any) -> None:
            stored = Scheme.load(scheme) if scheme else Scheme()
            given = {name: value for name in fields if (value := options.pop(f"scheme_{name}"))}
            for name in given.keys() & {"tiers", "labels"}:  # these add to the file's, and the others replace them
                given[name] = {**getattr(stored, name), **dict(given[name])}
            command(scheme=replace(stored, **given), **options)

        from_file = click.option(
            "--scheme", metavar="FILE", help="Read the options that describe your files from TOML."
        )
        return stacked(*map(_scheme_option, fields), from_file)(with_scheme)

    return decorate


def _scheme_option(field: str) -> Decorator:
    option = _SCHEME_OPTIONS[field]
    repeats = option.convert is _assignment
    return click.option(
        option.flag, f"scheme_{field}", type=option.convert, multiple=repeats, metavar=option.metavar, help=option.help
    )

"""The `chmm` command. Commands import the heavy libraries when they run, so that help comes at once."""

import atexit
import gc
import io
import logging
import sys
from typing import Any

import click

from annotate.cli import annotating, labels, learning, options, reviewing, studying, turns
from annotate.cli.output import ToStderr
from annotate.support.errors import InputError, describe

_OBJECTS_BETWEEN_COLLECTIONS = 200_000


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        """A user's error is one line, with no traceback."""
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise click.ClickException(str(error)) from error
        except click.exceptions.NoArgsIsHelpError:
            raise
        except click.UsageError as error:
            raise click.UsageError(error.format_message()) from error
        except BrokenPipeError:
            raise
        except OSError as error:
            raise click.ClickException(describe(error)) from error


_COMMANDS = [
    annotating.annotate,
    labels.convert,
    labels.evaluate,
    learning.validate,
    learning.crossval,
    learning.train,
    studying.clips,
    studying.report,
    reviewing.review,
    turns.turns,
]


@click.group(
    cls=_Commands, commands=_COMMANDS, epilog=options.examples("chmm annotate session.wav --out session.TextGrid")
)
@click.version_option(package_name="chmm")
def main() -> None:
    """Find fillers (uh, um) and feedback (mm-hm, yeah) in recordings of conversation, and predict turn-taking.

    Every command works offline. Add --help to one for its options and an example.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name in another script must not stop a finished job
        sys.stdout.reconfigure(errors="backslashreplace")
    # Importing numba makes a million objects that stay. Searching them for garbage, at the exit too, takes a while.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    for logger in map(logging.getLogger, ("annotate", "chmm")):
        logger.handlers = [ToStderr()]
        logger.setLevel(logging.INFO)

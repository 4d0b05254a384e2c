"""The `chmm` command. Commands import the heavy libraries when they run, so that help comes at once."""

import logging
from typing import Any

import click

from annotate.cli import annotating, learning, scoring
from annotate.errors import InputError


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
            raise click.ClickException(
                f"{error.filename}: {error.strerror}" if error.filename else str(error)
            ) from error


class _ToStderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        click.echo(record.getMessage(), err=True)


@click.group(cls=_Commands, commands=[annotating.annotate, learning.train, learning.crossval, scoring.evaluate])
@click.version_option(package_name="chmm")
def main() -> None:
    """Find fillers (uh, um) and feedback (mm-hm, yeah) in two-person recordings."""
    logger = logging.getLogger("annotate")
    logger.handlers = [_ToStderr()]
    logger.setLevel(logging.INFO)

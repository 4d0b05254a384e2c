"""Prints the tables of docs/speed.md. Run it on a quiet machine."""

import tempfile
from importlib import import_module
from pathlib import Path

import click

from benchmarks.material import Material

SECTIONS = ("paper", "models", "annotation", "scale", "groups", "mixes", "learning", "labels", "live")


@click.command()
@click.argument("sections", nargs=-1, type=click.Choice(SECTIONS))
@click.option(
    "--audio",
    type=click.Path(exists=True, path_type=Path),
    default="examples/session.wav",
    help="A stereo dialogue, or a folder of them. It is repeated to each length.",
)
@click.option("--maptask", type=click.Path(exists=True, path_type=Path), help="A Map Task release, to time its events.")
@click.option(
    "--senko", type=click.Path(exists=True, path_type=Path), help="A Python with Senko, which needs 3.13 or older."
)
def main(sections: tuple[str, ...], audio: Path, maptask: Path | None, senko: Path | None) -> None:
    with tempfile.TemporaryDirectory() as folder:
        material = Material(audio, Path(folder), maptask, senko)
        for section in sections or SECTIONS:
            import_module(f"benchmarks.{section}").run(material)


if __name__ == "__main__":
    main()

"""python -m recipes DATA TARGET...: rebuild shipped files, or print the tables of docs/accuracy.md."""

import logging
from importlib import import_module
from pathlib import Path

import click

from annotate import Detector
from annotate.support import model_file
from recipes.workspace import Workspace

_ROOT = Path(__file__).parents[1]
_MODELS = _ROOT / "annotate" / "models"
_TABLES = (
    "scores",
    "held_out",
    "confidences",
    "configurations",
    "ablations",
    "robustness",
    "speakers",
    "transcripts",
    "learning_curve",
    "flawed_corpora",
    "guards",
    "turn_taking",
)


@click.command()
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.argument(
    "targets",
    nargs=-1,
    required=True,
    type=click.Choice(["classic", "default", "anchors", "voices", "turns", "example", *_TABLES]),
)
@click.option("--work", type=click.Path(path_type=Path), default="build/recipes", help="Where finished steps are kept.")
def main(data: Path, targets: tuple[str, ...], work: Path) -> None:
    """DATA is the folder with train/, dev/ and timing/."""
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("recipes").setLevel(logging.INFO)
    workspace = Workspace(data, work)
    for target in targets:
        if target == "classic":
            import_module("recipes.classic").build(workspace).save(_MODELS / "classic.chmm", overwrite=True)
        elif target == "default":
            import_module("recipes.neural.build").build(workspace, "default").save(
                _MODELS / "default.chmm", overwrite=True
            )
        elif target == "anchors":  # for the shipped network as it is, without training it again
            with_anchors = import_module("recipes.neural.anchoring").with_anchors
            with_anchors(workspace, Detector.load(), parliament=True).save(_MODELS / "default.chmm", overwrite=True)
        elif target == "voices":
            contents = import_module("recipes.voices.build").build(workspace)
            model_file.write(_MODELS / "voices.chmm", contents, overwrite=True)
        elif target == "turns":
            import_module("recipes.turns").build_voice(workspace)
            import_module("recipes.turns").build_turns(workspace).save(_MODELS / "turns.chmm", overwrite=True)
        elif target == "example":
            import_module("recipes.example").write_example(
                workspace.kokoro_archive(), _ROOT / "examples" / "session.wav"
            )
        else:
            import_module(f"recipes.tables.{target}").report(workspace)


if __name__ == "__main__":
    main()

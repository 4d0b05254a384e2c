"""Ten times the usual length, and the usual length in many files."""

from benchmarks.material import Material
from benchmarks.timing import command_usage, header, ratio, row


def run(material: Material) -> None:
    header("Model", "One hour", "Ten hours", "The hour in 500 files")
    for model in ("classic", "default"):
        options = "--model", model, "--overwrite", "--out"
        hour, ten = (
            command_usage("annotate", material.audio(seconds), *options, material.folder / "x.TextGrid", repeats=1)
            for seconds in (3600, 36_000)
        )
        many = command_usage("annotate", material.pieces(3600, 500), *options, material.folder / model, repeats=1)
        row(f"`{model}`", hour, *(f"{usage}, {ratio(usage.seconds, hour.seconds)}" for usage in (ten, many)))

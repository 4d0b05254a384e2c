"""Training and cross-validation on ten minutes of stereo in twelve files, with the default model's labels."""

from functools import partial

import annotate
from benchmarks.material import Material
from benchmarks.timing import best_time, command_usage, duration, header, once, row


def run(material: Material) -> None:
    corpus = material.pieces(600, 12)
    annotate.annotate_folder(corpus, corpus)
    header("Ten minutes of stereo", "Command", "API")
    check = partial(annotate.validate, corpus, all_checked=True)
    row("`validate`", command_usage("validate", corpus, "--all-checked"), duration(best_time(check)))
    for model, settings in (("classic", annotate.Classic()), ("default", annotate.Adapt())):
        for name, function, out in (("train", annotate.train, "x.chmm"), ("crossval", annotate.crossval, "x.csv")):
            options = "--model", model, "--all-checked", "--overwrite", "--out", material.folder / out
            call = once(partial(function, corpus, settings, all_checked=True))
            row(f"`{name}`, `{model}`", command_usage(name, corpus, *options, repeats=1), duration(call))

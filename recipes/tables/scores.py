"""The shipped models on the three development sets."""

from functools import partial

from annotate import Detector
from annotate.detection.thresholds import REVIEW_THRESHOLD
from annotate.metrics.counts import Counts
from recipes.tables import DEV_SETS, print_header, print_row, score_folder
from recipes.workspace import Workspace


def report(workspace: Workspace) -> None:
    for model in ("default", "classic"):
        print_header(f"`{model}`", "Measure", "F", "Precision", "Recall", "True", "Found")
        for name in DEV_SETS:
            for key, c in score_folder(workspace.data / "dev" / name, Detector.load(model).annotate).items():
                print_row(name, " ".join(key), c.f, c.precision, c.recall, c.true, c.found)

    print_header("With `--voices 1`", "Measure", "F", "Precision", "Recall", "True", "Found")
    for key, c in score_folder(
        workspace.data / "dev" / "meetings", partial(Detector.load().annotate, voices=1)
    ).items():
        print_row("meetings", " ".join(key), c.f, c.precision, c.recall, c.true, c.found)

    print_header("Threshold", *(f"{name} recall / precision" for name in (*DEV_SETS, "All")))
    for threshold in (0.8, None, 0.1, REVIEW_THRESHOLD):
        annotate = partial(Detector.load().annotate, threshold=threshold, voices=1)
        scores = [score_folder(workspace.data / "dev" / name, annotate) for name in DEV_SETS]
        events = [sum((c for key, c in own.items() if key.measure == "event"), Counts()) for own in scores]
        print_row(
            threshold or "default", *(f"{c.recall:.3f} / {c.precision:.3f}" for c in (*events, sum(events, Counts())))
        )

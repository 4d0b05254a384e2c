"""The paper's four configurations and `classic`, all trained on the data of `classic`."""

from annotate import Classic
from annotate.detection import mixture_scorer as scorer
from annotate.learning import classic as training
from annotate.learning.settings import CONFIGURATIONS
from annotate.learning.training_data import load_examples
from annotate.metrics.counts import pool
from recipes import classic
from recipes.tables import f_scores, print_header, print_row
from recipes.workspace import Workspace

_KEYS = ("filler frame", "feedback frame", "speech frame")


def report(workspace: Workspace) -> None:
    corpora = classic.corpus(workspace), workspace.recorded("test"), workspace.data / "dev" / "dialogues"
    train, *tests = (load_examples(corpus, scorer.extract, all_checked=False) for corpus in corpora)
    print_header("Configuration", *(f"{name} {key}" for name in ("Simulated", "Real") for key in _KEYS))
    more = {"With the gate (`classic`)": Classic(), "And coupled Baum-Welch": Classic(coupling="baum-welch")}
    for name, settings in (CONFIGURATIONS | more).items():
        detector = training.fit(train, settings)
        print_row(name, *(f for test in tests for f in f_scores(pool(e.score(detector) for e in test), _KEYS)))

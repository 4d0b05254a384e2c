"""Runs the examples of the docstrings, and checks that every name which the docs show has a full one."""

import doctest
import inspect
import pkgutil
import re
from importlib import import_module
from pathlib import Path

import pytest
from numpydoc.docscrape import NumpyDocString

import annotate

ROOT = Path(__file__).parents[1]
SOURCES = [path for package in ("annotate", "chmm", "cqt_f0") for path in sorted((ROOT / package).rglob("*.py"))]
WITH_EXAMPLES = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    for path in SOURCES
    if ">>> " in path.read_text("utf-8")
]
PAGES = [ROOT / "README.md", *(ROOT / "docs").glob("*.md"), *(ROOT / "examples").glob("*.py")]
SHOWN = "\n".join(page.read_text("utf-8") for page in PAGES)
CLASSES = [
    *(f"annotate:{name}" for name in ("Annotation", "Detector", "Scheme")),
    *(f"annotate.turns:{name}" for name in ("TurnModel", "Stream", "Forecast")),
    *(f"chmm:{name}" for name in ("GMMHMM", "CategoricalHMM", "CoupledHMM", "Dyad")),
    "annotate.learning.outcomes:CrossValidation",
    "annotate.plots:Picture",
    "annotate.report:Report",
]


def shown_names():
    """What the docs call by its full name, the package's own list, and the methods that the docs call."""
    called = re.findall(r"\b((?:annotate|chmm|cqt_f0)(?:\.\w+)+)\(", SHOWN)
    names = {*called, *CLASSES, *(f"annotate:{name}" for name in annotate.__all__)}
    for name in CLASSES:
        bases = (
            base for base in pkgutil.resolve_name(name).__mro__ if base.__module__.startswith(("annotate", "chmm"))
        )
        members = (item for base in bases for item in vars(base).items() if not isinstance(item[1], property))
        methods = (method for method, _ in members if not method.startswith("_"))
        names |= {f"{name}.{method}" for method in methods if f".{method}(" in SHOWN}
    return sorted(names)


@pytest.mark.parametrize("name", WITH_EXAMPLES)
@pytest.mark.usefixtures("desk")
def test_the_examples_run(name):
    failed, attempted = doctest.testmod(import_module(name))
    assert attempted
    assert not failed


@pytest.mark.parametrize("name", shown_names())
def test_a_name_that_the_docs_show_has_parameters_and_an_example(name):
    shown = pkgutil.resolve_name(name)
    docstring = NumpyDocString(inspect.cleandoc(shown.__doc__))
    assert ">>>" in "".join(docstring["Examples"])
    if not inspect.isclass(shown):
        described = {part.strip() for parameter in docstring["Parameters"] for part in parameter.name.split(",")}
        assert described == set(inspect.signature(shown).parameters) - {"self"}


def test_dir_shows_the_api():
    assert {"Detector", "train", "evaluate", "plots", "turns"} <= set(dir(annotate))
    assert all(hasattr(annotate, name) for name in dir(annotate))

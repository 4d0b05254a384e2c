import ast
import graphlib
import re
import subprocess
import sys
from pathlib import Path

import pytest

MAY_IMPORT = {"cqt_f0": set(), "chmm": set(), "annotate": {"chmm", "cqt_f0"}}
OURS = {*MAY_IMPORT, "recipes", "benchmarks", "tests"}
FOR_THE_APPLICATION = {"av", "click", "flask", "parselmouth", "soundfile"}
ROOT = Path(__file__).parents[1]


def module_name(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


MODULES = {module_name(path): path for package in MAY_IMPORT for path in (ROOT / package).rglob("*.py")}


def imports(path):
    """Every import, also those within functions and those that are only for types."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            inner = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in MODULES else node.module for name in inner)


def documented_heights():
    """Each layer's height, from the table in docs/architecture.md, whose first row is the top."""
    section = (ROOT / "docs" / "architecture.md").read_text("utf-8").split("## Layers")[1].split("\n## ")[0]
    rows = re.findall(r"(?m)^\| (\d+) \| `(\w+)", section)
    return {layer: int(height) for height, layer in rows}


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_imports_run_one_way(package):
    used = {name.partition(".")[0] for path in (ROOT / package).rglob("*.py") for name in imports(path)}
    assert used & OURS == {package} | MAY_IMPORT[package]
    assert package == "annotate" or not used & FOR_THE_APPLICATION


def test_each_layer_imports_only_from_those_below_it():
    heights = documented_heights() | {"__main__": 98, "annotate": 99}

    def layer(module):
        return module.split(".")[:2][-1]

    modules = [name for name in MODULES if name.startswith("annotate")]
    assert set(map(layer, modules)) == heights.keys()
    upward = [
        (name, used)
        for name in modules
        for used in imports(MODULES[name])
        if used in modules and layer(used) != layer(name) and heights[layer(used)] >= heights[layer(name)]
    ]
    assert upward == []


def test_no_modules_import_each_other():
    graph = {
        name: {used for used in imports(path) if used in MODULES and used != name} for name, path in MODULES.items()
    }
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(MODULES)


def test_the_tests_mirror_the_layers():
    folders = {path.parent.name for path in (ROOT / "tests" / "annotate").glob("*/test_*.py")}
    assert folders == documented_heights().keys() - {"plots"}


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        ("--help", {"numpy", "numba"}),
        ("convert {labels} x.csv", {"numpy", "parselmouth"}),
        ("evaluate {labels} {labels}", {"numba", "scipy"}),
        ("annotate {audio} --out x.TextGrid", {"torch", "librosa", "parselmouth", "sklearn", "matplotlib", "tqdm"}),
        ("turns predict {audio} --out x.csv", {"torch", "onnxruntime", "opensmile"}),
    ],
)
def test_commands_load_only_what_they_need(root, tmp_path, arguments, unwanted):
    script = "import sys, annotate.cli; annotate.cli.main(standalone_mode=False); print(*sys.modules)"
    audio = root / "examples" / "session.wav"
    arguments = [word.format(audio=audio, labels=audio.with_suffix(".TextGrid")) for word in arguments.split()]
    loaded = subprocess.check_output([sys.executable, "-c", script, *arguments], cwd=tmp_path, text=True).split()
    assert "click" in loaded
    assert not unwanted & set(loaded)

import ast
import subprocess
import sys

import pytest

from annotate.cli import main

MAY_IMPORT = {"cqt_f0": set(), "chmm": set(), "annotate": {"chmm", "cqt_f0"}}
OURS = {*MAY_IMPORT, "recipes", "benchmarks", "tests"}
FOR_THE_APPLICATION = {"av", "click", "flask", "parselmouth", "soundfile"}


def imports(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_imports_run_one_way(root, package):
    used = {name.partition(".")[0] for path in (root / package).rglob("*.py") for name in imports(path)}
    assert used & OURS == {package} | MAY_IMPORT[package]
    assert package == "annotate" or not used & FOR_THE_APPLICATION


def test_no_two_parameters_of_a_command_share_a_name():
    for command in (*main.commands.values(), *main.commands["turns"].commands.values()):
        assert len({parameter.name for parameter in command.params}) == len(command.params), command.name


def test_only_the_command_uses_its_modules(root):
    outside = [path for path in (root / "annotate").rglob("*.py") if path.parent.name != "cli"]
    assert [p.name for p in outside if any(name.startswith("annotate.cli") for name in imports(p))] == ["__main__.py"]


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        ("--help", {"numpy", "numba"}),
        ("annotate {audio} --out x.TextGrid", {"torch", "librosa", "parselmouth", "sklearn", "matplotlib"}),
        ("turns predict {audio} --out x.csv", {"torch", "onnxruntime", "opensmile"}),
    ],
)
def test_commands_load_only_what_they_need(root, tmp_path, arguments, unwanted):
    script = "import sys, annotate.cli; annotate.cli.main(standalone_mode=False); print(*sys.modules)"
    arguments = [word.format(audio=root / "examples" / "session.wav") for word in arguments.split()]
    loaded = subprocess.check_output([sys.executable, "-c", script, *arguments], cwd=tmp_path, text=True).split()
    assert "click" in loaded
    assert not unwanted & set(loaded)

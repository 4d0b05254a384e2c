"""Runs the commands and snippets of the docs, a page at a time. Blocks marked `text` need more than a test has."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import click
import pytest
import soundfile
from click.testing import CliRunner

from annotate import Annotation, Span
from annotate.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.fixture
def desk(tmp_path, monkeypatch):
    """What the docs assume: session.wav, and a small labelled corpus."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    shutil.copy(ROOT / "examples" / "session.wav", tmp_path)
    (tmp_path / "corpus").mkdir()
    samples, rate = soundfile.read(tmp_path / "session.wav")
    labels = Annotation.load(ROOT / "examples" / "session.TextGrid")
    for number in range(4):
        soundfile.write(tmp_path / "corpus" / f"talk{number}.wav", samples[:, :: (-1) ** number] / (1 + number), rate)
        tiers = dict(zip("AB", list(labels.tiers.values())[:: (-1) ** number], strict=True))
        Annotation(tiers, labels.duration).save(tmp_path / "corpus" / f"talk{number}.TextGrid")
    theirs = {"Anna": [Span(1, 2, "FP")], "Bo": [Span(2, 3, "bc")], "Anna - words": [Span(1, 2, "um")]}
    Annotation(theirs, 9).save(tmp_path / "theirs.TextGrid")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("werkzeug.serving.BaseWSGIServer.serve_forever", lambda server: server.server_close())
    monkeypatch.setattr("webbrowser.open", lambda address: True)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if re.search("```(sh|python)", page.read_text("utf-8"))], ids=lambda page: page.name
)
@pytest.mark.usefixtures("desk")
def test_commands_and_snippets_run(page):
    names = {}
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            exec(code, names)
        elif language == "toml":
            Path(code.splitlines()[0].removeprefix("# ")).write_text(code, "utf-8")
        for command in re.findall(r"(?m)(?:^|&& )chmm (.*)", code) if language == "sh" else ():
            result = CliRunner().invoke(main, shlex.split(command, comments=True), catch_exceptions=False)
            assert result.exit_code == 0, f"chmm {command}\n{result.output}"


@pytest.mark.parametrize("script", sorted((ROOT / "examples").glob("*.py")), ids=lambda path: path.name)
def test_examples_run(script, capsys):
    runpy.run_path(script)
    assert len(capsys.readouterr().out.splitlines()) >= 2


def test_links_lead_somewhere():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text("utf-8"))]
    assert links
    assert [link for page, link in links if not (page.parent / link).exists()] == []


def test_every_option_is_in_the_reference():
    def options(command):
        yield from (parameter.opts[0] for parameter in command.params if isinstance(parameter, click.Option))
        for inner in getattr(command, "commands", {}).values():
            yield from options(inner)

    assert set(options(main)) - set(re.findall(r"--[\w-]+", (ROOT / "docs" / "cli.md").read_text("utf-8"))) == set()

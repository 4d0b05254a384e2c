"""Runs the commands and snippets of the docs, a page at a time. Blocks marked `text` need more than a test has."""

import re
import runpy
import shlex
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from annotate.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
STUDY = ROOT / "docs" / "study.md"
BLOCK = re.compile(r"^```(\w+)(?: (\S+))?\n(.*?)^```", re.MULTILINE | re.DOTALL)


def run_page(page):
    """Returns the names that its Python leaves behind. A block whose fence names a file is saved as that file."""
    names = {}
    for language, file, code in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            exec(code, names)
        elif language == "toml" or file:
            Path(file or code.splitlines()[0].removeprefix("# ")).write_text(code, "utf-8")
        for command in re.findall(r"(?m)(?:^|&& )chmm (.*)", code) if language == "sh" else ():
            result = CliRunner().invoke(main, shlex.split(command, comments=True), catch_exceptions=False)
            assert result.exit_code == 0, f"chmm {command}\n{result.output}"
    return names


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if page != STUDY and re.search("```(sh|python)", page.read_text("utf-8"))],
    ids=lambda page: page.name,
)
@pytest.mark.usefixtures("desk")
def test_commands_and_snippets_run(page):
    run_page(page)


@pytest.mark.usefixtures("desk")
def test_the_worked_study_plots_what_each_person_said():
    # In each recording, one voice says um twice, and the other says uh.
    axes = run_page(STUDY)["axes"]
    assert [label.get_text() for label in axes.get_xticklabels()] == ["Anna", "Bo", "Cleo", "Dan"]
    uh, um = ([bar.get_height() for bar in bars] for bars in axes.containers)
    assert [own > other for own, other in zip(um, uh, strict=True)] == [True, False, True, False]
    assert [own > 0 for own in uh[1::2]] == [True, True]
    assert Path("uh-um.png").stat().st_size > 5000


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

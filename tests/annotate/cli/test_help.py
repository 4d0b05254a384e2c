import shlex
import shutil

import click
import pytest

from annotate.cli import main

COMMANDS = {
    "": main,
    **main.commands,
    **{f"turns {name}": command for name, command in main.commands["turns"].commands.items()},
}


@pytest.mark.parametrize("name", COMMANDS)
def test_help_is_in_whole_sentences(chmm, name):
    command, shown = COMMANDS[name], chmm(*name.split(), "--help").stdout
    summaries = shown.partition("Commands:")[2].partition("Example")[0]
    assert "..." not in summaries
    for option in (parameter for parameter in command.params if isinstance(parameter, click.Option)):
        assert option.help.endswith("."), option.name
    assert len({parameter.name for parameter in command.params}) == len(command.params)


@pytest.mark.parametrize("name", COMMANDS)
@pytest.mark.usefixtures("desk")
def test_the_examples_run(chmm, name):
    if name in ("evaluate", "review"):  # these go on from where annotate's example stops
        shutil.copytree("corpus", "proposals", ignore=shutil.ignore_patterns("*.wav"))
    shown = chmm(*name.split(), "--help").stdout
    examples = [line.strip() for line in shown.partition("  Example")[2].splitlines()[1:]]
    assert examples
    for example in examples:
        assert example.startswith(f"chmm {name}")
        assert chmm(*shlex.split(example)[1:]).exit_code == 0, example

"""The man pages and shell completions that the build makes."""

import os
import re
import shlex

import pytest

from cli_support import Terminal
from harness import BUILD, SHADERLOG, SHADERLOGD

SHARE = BUILD / "share"

# In both, Escape and * inserts every completion at once.
SHELLS = {
    "bash": (["bash", "--norc", "-i"],
             f"source /usr/share/bash-completion/bash_completion; BASH_COMPLETION_USER_DIR={SHARE}/bash-completion"),
    "zsh": (["zsh", "-f", "-i"],
            f"fpath=({SHARE}/zsh/site-functions $fpath); autoload compinit; compinit -u -D; bindkey -e; "
            "zle -C all complete-word _generic; zstyle ':completion:all:*' completer _all_matches _complete; "
            "zstyle ':completion:all:*' insert true; bindkey '\\e*' all")}


def helps(box, program, *words):
    """The --help of a program and of each of its commands, by the words that name it."""
    text = box.call([program, *words, "--help"]).stdout
    found = {" ".join([program.name, *words]): text}
    listed = re.search(r"^Commands:\n(.*?)\n\n", text, re.M | re.S)
    for command in re.findall(r"^  (\S+)", listed.group(1), re.M) if listed else []:
        found |= helps(box, program, *words, command)
    return found


def long_options(help_text):
    options = re.findall(r"^  (?:-\w,)?(--[\w-]+)", help_text, re.M)
    assert options, help_text
    return options


def complete(box, shell, lines):
    """Types each line into a real shell, Tab included, and returns the commands that it then ran."""
    command, setup = SHELLS[shell]
    ran = box.folder / "ran"
    terminal = Terminal(box, "env", "-C", box.folder, *command, env={"HOME": str(box.folder), "TERM": "dumb"})
    stubs = [f'{name}() {{ echo {name} "$@" >>{ran}; }}' for name in ("shaderlog", "shaderlogd")]
    for line in [setup, *stubs, *lines]:
        os.write(terminal.master, f"{line}; echo fini''shed\n".encode())  # The quotes set it apart from its echo.
        terminal.read(until="finished")
    os.write(terminal.master, b"exit\n")
    terminal.read()
    return ran.read_text().splitlines()


def test_each_command_s_page_says_all_that_its_help_does(box):
    commands = helps(box, SHADERLOG) | helps(box, SHADERLOGD)
    pages = {SHARE / f"man/man1/{command.replace(' ', '-')}.1": text for command, text in commands.items()}
    assert set(pages) == set((SHARE / "man/man1").iterdir()) and "shaderlog daemon stop" in commands
    for page, text in pages.items():
        shown = box.call(["man", "--warnings", "--local-file", page], env={"MANWIDTH": "200", "LC_ALL": "C.UTF-8"})
        assert shown.stderr == "" and "--write-manual" not in shown.stdout
        words = " ".join(shown.stdout.split())
        for line in re.findall(r"^  (.+)", text, re.M):
            last_column = " ".join(re.split(r"  +", line)[-1].split())
            assert re.sub(r"^(-\w),", r"\1, ", last_column) in words, page
        description = re.search(r"^DESCRIPTION\n(.*?)^\S", shown.stdout, re.M | re.S)
        assert description and len(description.group(1).split()) >= 20, page
        assert all(option in words for option in long_options(text)), page


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_commands_options_and_values(box, shell):
    (box.folder / "capture.shaderlog").touch()
    (box.folder / "captured").mkdir()
    cases = {
        "shaderlog dispa\t": "shaderlog dispatches",
        "shaderlog daemon sto\t": "shaderlog daemon stop",
        "shaderlog --socket query que\t--sor\t thr\t": "shaderlog --socket query query --sort thread",
        "shaderlog query --sort=thr\t": "shaderlog query --sort=thread",
        "shaderlog query --site a.comp:3 -o cs\t": "shaderlog query --site a.comp:3 -o csv",
        "shaderlog runs -o cs\t": "shaderlog runs -o cs",
        "shaderlog run --fail-on err\t--fail-on los\t": "shaderlog run --fail-on error --fail-on loss",
        "shaderlog run --gre\t": "shaderlog run --gre",
        "shaderlog import capture.\t": "shaderlog import capture.shaderlog",
        "shaderlog run --save capture.\t": "shaderlog run --save capture.shaderlog",
        "shaderlog query --thread capture.\t": "shaderlog query --thread capture.",
        "shaderlog runs --data-dir capt\t": "shaderlog runs --data-dir captured",
        "shaderlog run -q -- glslangValid\t": "shaderlog run -q -- glslangValidator",
        "shaderlog run --level=warn -- shaderlogd --max-ag\t 1": "shaderlog run --level=warn -- shaderlogd --max-age 1",
        "shaderlogd --max-si\t 1G": "shaderlogd --max-size 1G"}
    # After an option that takes a value, zsh adds "=" and bash a space.
    ran = [line.replace("=", " ").rstrip("/") for line in complete(box, shell, cases)]
    assert [shlex.split(line) for line in ran] == [shlex.split(line.replace("=", " ")) for line in cases.values()]


@pytest.mark.parametrize("shell", SHELLS)
def test_completions_know_every_option(box, shell):
    commands = helps(box, SHADERLOG) | helps(box, SHADERLOGD)
    offers = complete(box, shell, [f"{command} --\x1b*" for command in commands])
    for (command, text), offered in zip(commands.items(), offers, strict=True):
        assert set(long_options(text)) <= set(re.findall(r"--[\w-]+", offered)), command

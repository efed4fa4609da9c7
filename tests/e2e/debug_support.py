"""Scripts for `shaderlog debug`."""

import textwrap


def debug(box, script, *flags, **options):
    """Runs commands that are separated by newlines or semicolons."""
    return box.cli("debug", *flags, input=script.replace(";", "\n") + "\n", **options)


def answers(box, script, *flags):
    """The lines after the three that introduce the thread. No command may fail."""
    result = debug(box, script, *flags)
    assert "shaderlog: line " not in result.stderr, result.stderr
    return result.stdout.splitlines()[3:]


def lines(text):
    return textwrap.dedent(text).strip("\n").splitlines()

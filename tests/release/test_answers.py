"""This build opens the files of each pinned release, and answers as that release did."""

import json
import shutil
from pathlib import Path

import pytest

from answers import ask, difference, forwarding, without_cursors

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/answers.json"))
assert RELEASES


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


def unpack(box, archive):
    box.data_dir.mkdir()
    box.call(["tar", "--extract", "--no-same-owner", "--file", archive], cwd=box.data_dir)


def assert_answers_hold(box, release, normalize=lambda answer: answer):
    answers = json.loads((release / "answers.json").read_text())
    differences = [difference(command, normalize(ask(box, command)), normalize(released))
                   for command, released in answers.items()]
    if any(differences):
        pytest.fail("\n".join(filter(None, differences)), pytrace=False)


@pytest.mark.parametrize("daemon", ["stopped", "killed"])
@pytest.mark.parametrize("catalog", ["kept", "rebuilt"])
def test_a_store_gives_the_released_answers(box, release, daemon, catalog):
    unpack(box, release / f"{daemon}.tar.xz")
    if catalog == "rebuilt":
        for path in box.data_dir.glob("catalog.sqlite*"):
            path.unlink()
    box.ended_runs()
    assert_answers_hold(box, release)


def test_a_capture_file_gives_the_released_answers(box, release):
    box.cli("import", release / "runs.shaderlog")
    assert_answers_hold(box, release, without_cursors)


def test_a_store_takes_new_runs_and_reuses_no_id(box, release):
    unpack(box, release / "stopped.tar.xz")
    deleted = box.last_run()["run"] + 1
    records = box.count("--run", "all")
    assert int(box.cli("import", release / "runs.shaderlog").stdout.split()[0]) == deleted + 1
    box.cli("daemon", "stop")
    assert box.count("--run", "all") == 2 * records


@pytest.mark.parametrize("source", ["store", "capture file"])
def test_a_run_from_before_modules_says_why_it_has_none(box, source):
    release = Path(__file__).parent / "3dac1c3"
    if source == "store":
        unpack(box, release / "stopped.tar.xz")
    else:
        box.cli("import", release / "runs.shaderlog")
    shaders = box.json("shaders", "--run", "all", "--dump", box.folder / "dump")
    assert {shader["module_problem"] for shader in shaders} == {
        "the run comes from a version of shaderlog that kept no modules"}
    assert list((box.folder / "dump").iterdir()) == []


def test_forward_goes_on_from_the_released_cursor(box, release):
    unpack(box, release / "stopped.tar.xz")
    with forwarding(box) as forward:
        assert ask(box, forward)["status"] == 0  # The server now has what the cursor says that it has.
        shutil.copy(release / "forward.cursor", box.folder)
        assert ask(box, forward) == {"status": 0, "stdout": [], "stderr": ["shaderlog: forwarded 0 records\n"]}


@pytest.mark.parametrize("command, changes, is_as_good", [
    ("runs -o json", {"stdout": ['{"new":0,"args":[{"x":1,"new":0}],"run":1}\n']}, True),
    ("runs -o json", {"stdout": ['{"args":[{"x":1}]}\n']}, False),
    ("runs -o json", {"stdout": ['{"run":true,"args":[{"x":1}]}\n']}, False),
    ("runs -o json", {"stdout": ['{"run":1,"args":[{"x":2}]}\n']}, False),
    ("runs -o json", {"stdout": ['{"run":1,"args":[{"x":1},{"x":1}]}\n']}, False),
    ("runs -o json", {"stdout": []}, False),
    ("runs", {"stdout": ['{"run":1,"args":[{"x":1}],"new":0}\n']}, False),
    ("runs", {"stderr": ["a notice\n"]}, False),
    ("runs", {"status": 1}, False)])
def test_only_a_new_json_field_is_no_difference(command, changes, is_as_good):
    released = {"status": 0, "stdout": ['{"run":1,"args":[{"x":1}]}\n'], "stderr": []}
    assert (difference(command, released | changes, released) == "") == is_as_good

"""Filters take names as users have them, and say when one names nothing."""

import subprocess

import pytest

from harness import vkplay, wait_until

pytestmark = pytest.mark.asan

NAMED = "hello.spv --commands=2 --pipeline-name=DawnDbg=1;Dawn_ComputePipeline_blur_x --label=shadows"


@pytest.mark.parametrize("flag, value", [
    ("--site", "./hello.comp:11"), ("--site", "/home/me/shaders/hello.comp:11"), ("--site", "..\\src\\hello.comp"),
    ("--shader", "blur_x"), ("--shader", "blur_[xy]"), ("--shader", "Dawn*"), ("--shader", "hel*.spv")])
def test_a_name_matches_in_capture_and_in_queries(box, flag, value):
    played = box.play(NAMED, flag, value)
    assert len(played.records) == 32 and played.result.stderr == "shaderlog: stored as run 1\n"
    result = box.cli("query", "--count", flag, value)
    assert result.stdout == "32\n" and f"{flag}:" not in result.stderr


def test_a_name_that_matches_nothing_gets_the_nearest(box):
    box.play(NAMED)
    for flag, value, notice in [
            ("--site", "hello.comp:12", "nothing logs at hello.comp:12; the nearest is line 11"),
            ("--site", "src/helo.comp:11", "nothing logs in 'src/helo.comp'; did you mean 'hello.comp'?"),
            ("--site", "lo.comp", "nothing logs in 'lo.comp'; there is 'hello.comp'"),
            ("--site", "9", "no site has the id 9; 'shaderlog sites' lists them"),
            ("--shader", "blru_x", "no shader or pipeline is 'blru_x'; did you mean 'blur_x'?"),
            ("--shader", "sky*", "no shader or pipeline is 'sky*'; there are 'blur_x', 'hello.spv'"),
            ("--entry", "Main", "no entry point is 'Main'; did you mean 'main'?"),
            ("--label", "shadow", "no command has the label 'shadow'; did you mean 'shadows'?")]:
        for command in (["query"], ["query", "-n", "3"], ["stats"], ["dispatches"]):
            assert f"shaderlog: {flag}: {notice}\n" in box.cli(*command, flag, value).stderr, command
    assert box.cli("query", "--label", "shadows", "--thread", "99").stderr == ""
    assert "--label: no command has the label 'shadow'" in box.play(NAMED, "--label", "shadow").result.stderr


def test_a_name_need_be_in_only_one_of_the_runs(box):
    box.play(NAMED)
    box.play("no_push.spv --push=0")
    assert box.cli("query", "--run", "all", "--label", "shadows", "--site", "hello.comp").stderr == ""
    assert "none has a label" in box.cli("query", "--label", "shadows").stderr


def test_set_takes_an_unknown_name_and_says_so(box):
    box.start_daemon()
    box.start(vkplay(f"{NAMED} --frames=100000 --fps=50"), env=box.layer_env(), stdout=subprocess.DEVNULL)
    wait_until(box.count, "the program logs")
    assert "the nearest is line 11" in box.cli("set", "--site", "hello.comp:10", "--frame", "next").stderr
    assert "--shader:" not in box.cli("set", "--shader", "blur*").stderr


def test_shaders_lists_the_pipelines_that_ran_each(box):
    box.play("paint.vert.spv paint.quiet.frag.spv --draw=4,3 --pipeline-name=sky")
    assert [(shader["stage"], shader["pipelines"]) for shader in box.json("shaders", "--shader", "sky")] == [
        ("vertex", ["sky"]), ("fragment", ["sky"])]
    assert "PIPELINES" not in box.cli("shaders").stdout


def test_diff_looks_for_names_in_its_own_runs_and_stays_sure(box):
    for line in (NAMED, NAMED, "no_push.spv --push=0"):
        box.play(line)
    assert box.cli("diff", "1", "2", "--site", "hello.comp").stderr == ""
    assert "did you mean 'shadows'?" in box.cli("diff", "1", "2", "--label", "shadows", "--label", "shadow").stderr

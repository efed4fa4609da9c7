"""Triage: `findings`, the caps, --suppress, --fail-on findings, and what "found nothing" covers."""

import collections
import re

import pytest

from harness import vkplay
from probe_support import compile_shader
from test_terminal import show

STRAY = """
    void main() {
      target[64 + gl_GlobalInvocationID.x] = 1;  // write
      target[lane] = floatBitsToUint(1.0 / float(source[lane]));  // divide
    }"""
NO_BARRIER = "reduce_max.spv --ping-pong --no-barriers --commands=2"


@pytest.fixture
def stray(box):
    return compile_shader(box, STRAY)


def suppress(box, text, name="known.supp"):
    path = box.folder / name
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return "--suppress", path


def test_a_site_has_one_report_that_counts_what_was_not_kept(box, stray):
    line = f"{stray} --words=64 --groups=10 --commands=3 --pipeline-name=blur"
    said = box.play(line, "--check", "bounds,nan").result.stderr
    write, divide = box.json("findings")
    assert write.items() >= {
        "check": "bounds", "level": "error", "file": "it.comp", "line": stray.line("write"), "pipeline": "blur",
        "count": 480, "kept": 48, "first_dispatch": 0, "last_dispatch": 2, "first_thread": 0, "last_thread": 159,
    }.items()
    assert (divide["check"], divide["count"], divide["last_thread"]) == ("nan", 30, 144)
    assert (f"error bounds at it.comp:{stray.line('write')} in blur, 480 findings, dispatches 0..2, threads 0..159: "
            "out-of-bounds write of target") in said
    header, *rows = box.cli("findings").stdout.splitlines()
    assert "COUNT" in header and len(rows) == 2 and re.search(r"blur +480 +0\.\.2 +0\.\.159", rows[0])

    assert [row["count"] for row in box.json("findings", "--level", "error")] == [480]
    assert [row["count"] for row in box.json("findings", "--site", f"it.comp:{stray.line('divide')}")] == [30]
    assert [row["count"] for row in box.json("findings", "--dispatch", "1")] == [16, 10]
    assert "counted but not kept" in box.cli("findings", "--dispatch", "1").stderr
    assert "no finding matches the filters" in box.cli("findings", "--dispatch", "7").stderr

    box.cli("export", box.folder / "saved.shaderlog")
    box.cli("import", box.folder / "saved.shaderlog")
    assert box.json("findings") == [write | {"run": 2}, divide | {"run": 2}]


def test_the_copies_of_a_line_are_one_site(box):
    shader = compile_shader(box, "void main() { target[64 + lane] = 1; target[80 + lane] = 2; }")
    box.play(f"{shader} --words=64", "--check", "bounds")
    assert len(box.json("sites")) == 2 and [row["count"] for row in box.json("findings")] == [32]


def test_each_dispatch_has_its_own_cap_and_the_run_a_bound(box, stray):
    played = box.play(f"{stray} --words=64 --commands=10 --frames=7", "--check", "bounds", "--max-findings", "3")
    assert collections.Counter(record["dispatch"] for record in played.records) == dict.fromkeys(range(64), 3)
    (row,) = box.json("findings")
    assert (row["count"], row["last_dispatch"]) == (70 * 16, 69)
    assert "--max-findings: '0' isn't between" in box.run(["true"], "--max-findings", "0", status=2).stderr


def test_the_live_view_shows_only_the_first_findings_of_a_site(box, stray):
    words = ["--check", "bounds", "--", *vkplay(f"{stray} --words=64 --frames=3")]

    def shown(text):
        return sum("out-of-bounds" in line and "shaderlog:" not in line for line in text.splitlines())

    assert shown(box.cli("run", *words).stderr) == 16
    assert shown(box.cli("run", "--no-skip", *words).stderr) == 48
    assert shown(show(box, "run", *words)) == 1


def test_a_missing_barrier_fails_the_recipe(box):
    said = box.play(NO_BARRIER, "--fail-on", "findings", status=1).result.stderr
    assert "warn hazards at reduce_max.comp:9" in said and "--fail-on findings: 2 sites" in said
    box.play(NO_BARRIER.replace("--no-barriers", ""), "--fail-on", "findings")
    box.play(NO_BARRIER, "--fail-on", "findings", "--check", "bounds")


def test_a_printf_is_no_finding_but_its_loss_may_hide_one(box):
    played = box.play("levels.spv", "--check", "bounds", "--fail-on", "findings")
    assert any(record["level"] == "error" for record in played.records)
    assert "--check found nothing in 1 shader\n" in played.result.stderr
    flags = ["--check", "bounds", "--fail-on", "findings", "--buffer-size", "64K"]
    said = box.run(vkplay("flood.spv --groups=1000"), *flags, status=1).stderr
    assert "which may hide findings" in said and "but records are missing" in said
    box.run(vkplay("flood.spv --groups=1000"), *flags, "--allow-uncaptured")


@pytest.mark.parametrize("debug_flag, naming", [("-g", ""), ("-g0", "--pipeline-name=#1[a]*\"b"), ("-gVS", "")])
def test_a_written_file_suppresses_its_findings_after_a_recompile(box, debug_flag, naming):
    flags = ["--check", "bounds,nan,hazards", "--fail-on", "findings"]
    shader = compile_shader(box, STRAY, debug_flag)
    command = [*vkplay(f"{shader} --words=64 --commands=2 --no-barriers"), *naming.split()]
    box.run(command, *flags, status=1)
    rows = box.json("findings")
    assert {row["check"] for row in rows} == {"bounds", "nan", "hazards"}
    known = suppress(box, box.cli("findings", "--suppressions").stdout)

    compile_shader(box, STRAY.replace("= 1;", "= 7 * lane;"), debug_flag)
    said = box.run(command, *flags, *known).stderr
    assert box.json("shaders")[0]["shader"] != rows[0]["shader"]
    assert f"--suppress dropped {sum(row['count'] for row in rows)} findings" in said
    assert "matched nothing" not in said and "found nothing else in 1 shader" in said and box.count() == 0


@pytest.mark.parametrize("entry, matches", [
    ("bounds blur it.comp:{line}", True), ("BOUNDS bl* src/it.comp", True), ("* * *", True),
    ("bounds it.spv it.comp:1..{line}", True), ("bounds {hash} *", True), ('bounds * "*write of target*"', True),
    ("bounds * *.comp:1-{line}", True), ('bounds * "out-of-bounds write of target"', True),
    ("races blur it.comp:{line}", False), ("bounds sharpen *", False), ("bounds * it.comp:1", False),
    ("bounds * t.comp", False), ("bounds {short_hash} *", False), ('bounds * "*read of*"', False)])
def test_an_entry_matches_by_check_shader_and_place(box, stray, entry, matches):
    line = f"{stray} --words=64 --pipeline-name=blur"
    if "hash" in entry:
        box.play(line)
    digits = box.json("shaders")[0]["shader"] if "hash" in entry else ""
    entry = entry.format(line=stray.line("write"), hash=digits[:8], short_hash=digits[:2])
    played = box.play(line, "--check", "bounds", "--fail-on", "error", *suppress(box, f"# Known\n{entry}"),
                      status=0 if matches else 1)
    assert len(played.records) == (0 if matches else 16)
    assert ("known.supp:2 matched nothing" in played.result.stderr) != matches


def test_a_glob_or_some_words_match_no_more_than_they_say(box, stray):
    entries = ["*.comp:1", "*.frag", "t*.comp", "*omp", '"out-of-bounds write of targ"', "out-of-bounds", "i?.*"]
    said = box.play(f"{stray} --words=64", "--check", "bounds",
                    *suppress(box, "".join(f"bounds * {place}\n" for place in entries))).result.stderr
    assert re.findall(r"known\.supp:(\d) matched nothing", said) == list("123456")


def test_files_are_taken_as_people_save_them(box, stray):
    first = suppress(box, '\ufeff# Known\r\n\r\n  bounds\t"my blur"  C:\\src\\it.comp  # Why\r\n', "first.supp")
    command = [*vkplay(f"{stray} --words=64"), "--pipeline-name=my blur"]
    said = box.run(command, "--check", "bounds,nan", "--fail-on", "findings", *first,
                   *suppress(box, "nan * *\nloops * *"), *suppress(box, "", "empty.supp")).stderr
    assert re.findall(r"(\w+\.supp:\d) matched nothing", said) == ["known.supp:2"]
    assert "--suppress dropped 17 findings" in box.cli("findings").stderr


@pytest.mark.parametrize("text, cause", [
    ("nan * *\nbonds * *", "line 2: 'bonds' isn't one of"), ("\nnan blur", "line 2: it has 2 fields"),
    ("nan my blur a.comp:3", "line 1: it has 4 fields"), ('nan "blur *', "line 1: a quotation mark isn't closed"),
    ("nan * a.comp:9..3", "line 1: "), ('nan "" *', "line 1: a field is empty"),
    ("# Known\rnan * *\r", "line 1: it has a lone CR"),
    ("nan * *".encode("utf-16"), "save the file as UTF-8"), pytest.param("nan * *\n" * 20_000, "100 KiB", id="long")])
def test_a_bad_file_is_named_before_the_program_starts(box, text, cause):
    said = box.run(["touch", box.folder / "ran"], *suppress(box, text), status=2).stderr
    assert "known.supp" in said and cause in said and not (box.folder / "ran").exists()


def test_the_findings_of_a_killed_program_are_suppressed_too(box, stray):
    played = box.play(f"{stray} --words=64 --die=kill", "--check", "bounds,nan", *suppress(box, "bounds * *"),
                      status=137)
    assert [record["check"] for record in played.records] == ["nan"]
    assert "--suppress dropped 16 findings" in played.result.stderr


def test_found_nothing_says_what_was_covered(box):
    said = box.play("reduce_max.spv --groups=64 --commands=2 --ping-pong --pipeline-name=sum", "--check", "all")
    for text in (said.result.stderr, box.cli("findings").stderr):
        assert re.search(r"checked: 1 shader that ran, sum \(\w{8}\), among 2 commands", text)
        assert "checked: every workgroup and invocation, but races are looked for in" in text

    said = box.play("paint.vert.spv paint.quiet.frag.spv --draw=4,4", "--check", "nan", "--stage", "fragment")
    assert "found nothing in 1 shader" in said.result.stderr
    assert "unchecked: 1 shader that the capture filter left out" in said.result.stderr
    assert "checked: what was captured, which is only --stage fragment" in said.result.stderr

    box.play("hello.spv")
    assert "nothing was checked" in box.cli("findings").stderr


def test_found_nothing_names_each_kind_of_access_that_went_unchecked(box):
    shader = compile_shader(box, """
        layout(binding = 2, r32f) uniform image2D picture;
        layout(binding = 6, r32ui) uniform uimageBuffer texels;
        void main() { imageStore(picture, ivec2(lane % 4, lane / 4), vec4(imageLoad(texels, 0))); }""")
    said = box.play(f"{shader} --more", "--check", "all").result.stderr
    assert re.search(r"unchecked in 1 shader: races: .*image", said)
    assert re.search(r"unchecked: hazards: .*texel", said)

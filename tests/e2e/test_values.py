"""--fields, -o npy and diff --reference, against real NumPy."""

import csv
import importlib
import io
import json
import subprocess

import pytest

from cli_support import HELLO, HELLO_RECORDS, PAINT, PIPES, SMALL_FLOOD, SMALL_FLOOD_RECORDS, Terminal
from harness import SHADERLOG, vkplay, wait_until
from stacks import CPU
from test_frames import run_glitch
from test_questions import compile_shader

pytestmark = [pytest.mark.asan, CPU]

# Over a grid 8 wide and 4 high, of which 7 by 3 is the picture.
KERNEL = """
layout(local_size_x = 4, local_size_y = 2) in;
void main() {
  uvec2 at = gl_GlobalInvocationID.xy;
  uint id = at.x + 8u * at.y;
  debugPrintfEXT("n=%u signed=%d half=%f odd=%u at=%v2u", id, int(id) - 9, float(id) * 0.5, id % 2u, at);
  if (at.x < 7u && at.y < 3u) debugPrintfEXT("=\\t tenth=%f", id == 5u ? uintBitsToFloat(0x7FC00000u) : TENTH);
}
"""


@pytest.fixture
def np():
    """Not imported above, since a GPU machine collects this file too."""
    return importlib.import_module("numpy")


def run_kernel(box, *flags, options=""):
    shader = compile_shader(box, KERNEL, "-DTENTH=0.1")
    box.run(vkplay(f"{shader} --groups=2,2 {options}"), *flags)


def query_npy(box, np, *words):
    """Returns the array, read from a pipe, and the notices."""
    result = subprocess.run([SHADERLOG, "query", "-o", "npy", *words], env=box.env, capture_output=True)
    assert result.returncode == 0, result.stderr
    stream = io.BytesIO(result.stdout)
    array = np.load(stream)
    assert not stream.read()
    return array, result.stderr.decode()


@pytest.fixture
def compare(box, np):
    """Saves an array, and returns what `diff --reference` makes of it."""
    def compare(array, argument, *flags, status):
        np.save(box.folder / "ref.npy", array)
        return box.cli("diff", "last", "--reference", "ref.npy", "--arg", argument, *flags, status=status,
                       cwd=box.folder)

    return compare


def test_every_field_is_as_in_the_whole_record(box):
    for line in (HELLO, PAINT):
        box.run(vkplay(line))
    box.run(vkplay("hello.spv"), "--trace", "--thread", "1")
    whole = box.json("query", "--run", "all")
    names = ",".join({name for record in whole for name in record})
    chosen = box.json("query", "--run", "all", "--fields", names)
    assert [{name: some[name] for name in record} for some, record in zip(chosen, whole, strict=True)] == whole

    text = box.cli("query", "--run", "1", "-o", "csv").stdout
    assert box.cli("query", "--run", "1", "-o", "csv", "--fields", text.splitlines()[0]).stdout == text


def test_fields_in_each_form(box):
    run_kernel(box)

    def query(form, fields="thread, local,signed,at,at.y,tenth"):
        return box.cli("query", "--thread", "5", "--fields", fields, "-o", form).stdout

    assert query("text") == ("thread=5  local=1,0,0  signed=-4  at=5,0  at.y=0  tenth=-\n"
                             "thread=5  local=1,0,0  signed=-   at=-    at.y=-  tenth=nan\n")
    assert query("message") == "5\t1,0,0\t-4\t5,0\t0\t-\n5\t1,0,0\t-\t-\t-\tnan\n"
    assert query("json") == ('{"thread":5,"local":[1,0,0],"signed":-4,"at":[5,0],"at.y":0}\n'
                             '{"thread":5,"local":[1,0,0],"tenth":"nan"}\n')
    assert query("csv") == ('thread,local_x,local_y,local_z,signed,at,at.y,tenth\n'
                            '5,1,0,0,-4,"[5,0]",0,\n5,1,0,0,,,,nan\n')
    assert list(csv.reader(io.StringIO(query("csv", "tenth")))) == [["tenth"], [""], ["nan"]]
    assert query("csv", "message").endswith('''"'=\t tenth=nan"\n''')
    assert query("message", "message").endswith("=\\t tenth=nan\n")

    for form in ("csv", "npy"):
        refused = box.cli("query", "--fields", "thread,tenht", "-o", form, status=2)
        assert not refused.stdout and "'tenht'; did you mean 'tenth'?" in refused.stderr
    assert "empty name" in box.cli("query", "--fields", "n,,at", status=2).stderr

    tail = box.start([SHADERLOG, "tail", "-n", "1", "--fields", "n,tenht", "--site", "1", "--thread", "3"], **PIPES)
    assert tail.stdout.readline() == "n=3  tenht=-\n"
    assert "did you mean 'tenth'?" in tail.stderr.readline()


def test_npy_has_the_values_of_json(box, np):
    box.run(vkplay(HELLO))
    records = box.json("query")
    names = ["cursor", "run", "frame", "dispatch", "thread", "global", "local", "stage", "file", "line", "message"]
    array, notices = query_npy(box, np, "--fields", ",".join([*names, "time", "arg3"]))
    assert len(array) == HELLO_RECORDS and not notices
    for name in names:
        assert array[name].tolist() == [record[name] for record in records], name
    assert [f"{time}Z" for time in array["time"]] == [record["time"] for record in records]
    assert array["arg3"].tolist() == [record["workgroup"] for record in records]
    assert query_npy(box, np)[0].dtype.names == ("dispatch", "thread", "command", "arg1", "arg2", "arg3", "arg4")

    last = query_npy(box, np, "-n", "5", "--sort", "thread", "--since", "1h", "--fields", "cursor")[0]
    assert last["cursor"].tolist() == [record["cursor"] for record in box.json("query", "-n", "5", "--sort", "thread")]
    assert query_npy(box, np, "--thread", "9999", "--fields", "command")[0].shape == (0,)

    box.run(vkplay(SMALL_FLOOD))
    with (box.folder / "flood.npy").open("wb") as file:
        subprocess.run([SHADERLOG, "query", "-o", "npy", "--sort", "thread"], env=box.env, stdout=file, check=True)
    flood = np.load(box.folder / "flood.npy", mmap_mode="r")
    assert flood.dtype == [("dispatch", "i8"), ("thread", "i8"), ("arg0", "u4"), ("weight", "f4"), ("hash", "u4")]
    assert np.array_equal(flood["weight"], np.arange(SMALL_FLOOD_RECORDS) / 4)
    both = query_npy(box, np, "--run", "all")[0]
    assert np.bincount(both["run"]).tolist() == [0, HELLO_RECORDS, SMALL_FLOOD_RECORDS]


def test_npy_of_several_sites(box, np):
    run_kernel(box)
    array, notices = query_npy(box, np, "--thread", "2", "--fields", "n,signed,tenth,at,arg0,pixel,message")
    assert "some records lack at, n, pixel, signed, tenth" in notices
    assert array[["n", "signed"]].tolist() == [(2, -7), (2**32 - 1, -1)]
    assert np.isnan(array["tenth"][0]) and array["tenth"][1] == np.float32(0.1)
    assert array["arg0"].dtype == "f8" and array["arg0"].tolist() == [2, np.float32(0.1)]
    assert array["pixel"].tolist() == [[-1, -1]] * 2 and array["message"][1] == "=\t tenth=0.100000"

    box.run(vkplay("small_types.spv"))
    for record, types in zip(box.json("query"), (["i1", "u1", "i1"], ["i2", "u2", "u2"], ["f4", "f4"], ["u8"])):
        array = query_npy(box, np, "--site", str(record["site"]))[0]
        names = array.dtype.names[3:]
        assert [array[name].dtype for name in names] == types
        assert [array[name][0].tolist() for name in names] == record["args"][1:]
    assert "choose with --site" in box.cli("query", "-o", "npy", status=1).stderr


def test_npy_text_is_unicode(box, np):
    (box.folder / "log").write_bytes(text := "é😀\n".encode() + b"a\xff\n")
    box.cli("import", "--layout", "text", "--cursor", len(text), box.folder / "log")
    array = query_npy(box, np, "--fields", "message,thread")[0]
    assert array.tolist() == [(record["message"], -1) for record in box.json("query")]
    assert [message.strip() for message in array["message"]] == ["é😀", "a\ufffd"]


def test_npy_goes_only_where_it_can(box):
    assert "only 'query' writes npy" in box.cli("tail", "-o", "npy", status=2).stderr
    assert "send it to a file or a pipe" in Terminal(box, SHADERLOG, "query", "-o", "npy").read()


def test_npy_of_a_running_program_is_whole(box, np):
    box.start([SHADERLOG, "run", "--quiet", "--", *vkplay("hello.spv --frames=100000000")], stdout=subprocess.DEVNULL)
    wait_until(box.count, "there are records")
    for _ in range(3):
        array = query_npy(box, np, "--fields", "thread,arg1")[0]
        assert len(array) and np.array_equal(array["thread"], array["arg1"])


def test_a_reference_of_any_numeric_type_and_layout(box, np, compare):
    run_kernel(box)
    n = np.arange(32)
    for dtype in ("i1", "u1", "<i2", ">i2", ">u4", "<i8", ">u8", "<f2", ">f2", ">f4", "f8", ">f8", np.longdouble):
        kind = np.dtype(dtype).kind
        name, values = {"i": ("signed", n - 9), "u": ("n", n), "f": ("half", n / 2)}[kind]
        assert compare(values.astype(dtype), name, status=0).stdout.startswith("no difference among 32 invocations")
    compare(n % 2 == 1, "odd", status=0)
    for shape in ((4, 8), (1, 4, 8), (32, 1), (4, 8, 1)):
        compare(np.asfortranarray(n.reshape(shape)), "n", status=0)
    at = np.stack([n % 8, n // 8], axis=-1)
    for array in (at, np.asfortranarray(at.reshape(4, 8, 2)), (at @ [1, 1j]).astype(">c8"),
                  np.asfortranarray((at @ [1, 1j]).reshape(4, 8))):
        compare(array, "at", status=0)
    compare(n // 8, "at.y", status=0)
    for version in ((2, 0), (3, 0)):
        with (box.folder / "other.npy").open("wb") as file:
            np.lib.format.write_array(file, n, version)
        box.cli("diff", "1", "--reference", box.folder / "other.npy", "--arg", "n")

    # The picture is smaller than the grid, and its doubles are rounded to the shader's floats.
    tenths = np.full((3, 7), 0.1)
    tenths[0, 5] = np.nan
    compare(tenths, "tenth", status=0)
    compare(tenths.astype("f2"), "tenth", status=1)
    next_up = np.nextafter(tenths.astype("f4"), np.float32(1))
    compare(next_up, "tenth", status=1)
    compare(next_up, "tenth", "--ulps", "1", status=0)
    for flag, amount, status in (("--rtol", 0.011, 0), ("--rtol", 0.009, 1), ("--tolerance", 0.0011, 0)):
        compare(tenths * 1.01, "tenth", flag, amount, status=status)


def test_a_reference_names_the_first_and_the_worst(box, np, compare):
    run_kernel(box, options="--commands=2")
    half = np.arange(32.0).reshape(4, 8) / 2
    half.flat[[0, 9, 20, 31]] = 0.25, 0, 100, 16
    assert compare(half, "half", "--dispatch", "last", status=1).stdout == (
        "first difference: dispatch 1, thread 0 (global 0,0,0, workgroup 0,0,0)\n"
        "  own.comp:18  half is 0, and ref.npy[0, 0] is 0.25: off by 0.25\n"
        "worst difference: dispatch 1, thread 20 (global 4,2,0, workgroup 1,1,0)\n"
        "  own.comp:18  half is 10, and ref.npy[2, 4] is 100: off by 90\n"
        "4 of 32 invocations differ, in 1 of 1 dispatch: 4 with another value\n")
    result = compare(half, "half", "-o", "json", "--thread", "1..", status=1)
    report = json.loads(result.stdout)
    assert (report["first"]["thread"], report["first"]["expected"], report["worst"]["index"]) == (9, 0, [2, 4])
    assert (report["differing_invocations"], report["invocations"], report["differing_dispatches"]) == (6, 62, 2)
    assert "--dispatch chooses one" in result.stderr

    report = json.loads(compare(np.full(32, 0.1), "tenth", "-o", "json", "--dispatch", "0", status=1).stdout)
    assert report["differences"] == {"value": 1, "missing": 11} and report["worst"]["value"] == "nan"
    assert "more than once" in compare(np.arange(32), "arg0", status=1).stderr
    compare(np.arange(32), "arg0", "--site", "1", status=0)

    run_kernel(box, "--thread", "3")
    assert "unsure: run 2: it captured only --thread 3" in compare(np.arange(32), "n", status=2).stderr
    compare(np.arange(32), "n", "--thread", "3", status=0)
    box.run(vkplay(SMALL_FLOOD), "--buffer-size", "64K")
    assert "unsure: run 3: lost" in compare(np.arange(SMALL_FLOOD_RECORDS) / 4, "weight", status=2).stderr


def test_a_reference_for_a_draw(box, np, compare):
    box.run(vkplay(PAINT))
    x = np.tile(np.arange(5), (4, 1))
    compare(x, "pixel.x", status=0)
    x[3, 1] = 0
    assert "first difference: dispatch 0, pixel 1,3" in compare(x, "pixel.x", status=1).stdout
    assert "pixels need (height, width)" in compare(x.ravel(), "pixel.x", status=2).stderr
    compare(np.arange(3), "vertex", status=0)


def test_a_bad_reference_is_refused_with_the_cause(box, np, compare):
    run_kernel(box)
    n = np.arange(32)
    for array, argument, cause in (
            (n.reshape(8, 4), "n", "shape is (8, 4), which doesn't fit the grid"), (np.arange(33), "n", "32 threads"),
            (n[:30], "n", "thread 30 (global 6,3,0, workgroup 1,1,0) is outside the array"),
            (n, "at", "needs a last axis of 2"), (n[:0], "n", "is empty"), (n, "hlaf", "did you mean 'half'?"),
            (n.astype(object), "n", "Python objects"), (n.astype(str), "n", "isn't a type of number"),
            (n.astype("M8[s]"), "n", "isn't a type of number"), (n.astype([("n", "i4")]), "n", "structured")):
        assert cause in compare(array, argument, status=2).stderr
    assert "no record that the filters select" in compare(n, "n", "--dispatch", "7", status=2).stderr

    path = box.folder / "ref.npy"
    whole, archive = path.read_bytes(), io.BytesIO()
    np.savez(archive, n)
    for content, cause in (
            (b"", "is empty"), (whole[:-1], "255 of its 256 bytes"), (whole[:40], "truncated within its header"),
            (whole * 2, "after its array"), (archive.getvalue(), "numpy.savez"), (b"1,2,3\n", "isn't a .npy file"),
            (whole.replace(b"(32,)", b"(-3,)"), "malformed"), (whole[:6] + b"\x04" + whole[7:], "version 4.0")):
        path.write_bytes(content)
        error = box.cli("diff", "1", "--reference", path, "--arg", "n", status=2).stderr
        assert f"{path}: " in error and cause in error
    for words, cause in ((["1"], "RUN_B or --reference"), (["1", "--reference", path], "needs --arg"),
                         (["1", "1", "--rtol", "1"], "need --reference"),
                         (["1", "1", "--reference", path, "--arg", "n"], "only one run")):
        assert cause in box.cli("diff", *words, status=2).stderr


def test_one_frame_is_compared_with_a_reference(box, np):
    run_glitch(box)
    np.save(box.folder / "twos.npy", np.full(4, 2))
    against = ("--reference", box.folder / "twos.npy", "--arg", "value", "--where", "value > 1")
    box.cli("diff", "1@2", *against)
    box.cli("diff", "1@3", *against, status=1)
    assert "not both" in box.cli("diff", "1@2", *against, "--frame", "3", status=2).stderr

"""`import --layout`"""

import struct

import pytest

pytestmark = pytest.mark.asan


def dump(box, data):
    path = box.folder / "dump.bin"
    path.write_bytes(data)
    return path


def test_a_dump_becomes_a_run(box):
    path = dump(box, struct.pack("<IIfIf", 10, 3, 0.5, 70, 2))
    result = box.cli("import", "--layout", "append:x=%g", "--groups", "2", "--group-size", "64", path)
    assert result.stdout == "1\n" and "lost 3 records" in result.stderr
    assert [(record["thread"], record["workgroup"][0], record["file"], record["message"])
            for record in box.json("query")] == [(3, 0, "dump.bin", "x=0.5"), (70, 1, "dump.bin", "x=2")]
    assert (box.last_run()["lost"]["gpu"], box.last_run()["complete"]) == (3, True)
    assert "126 of 128 invocations" in box.cli("missing", "--site", "dump.bin").stderr
    assert box.json("dispatches")[0]["shaders"] == [] and "shader" not in box.json("sites")[0]


def test_text_from_a_pipe_with_its_count_apart(box):
    text = "".join(f"{thread} step={thread % 7}\n" for thread in range(20000))
    box.cli("import", "--layout", "text", "--cursor", len(text), "-", input=text + "stale")
    assert (box.count(), box.count("--where", "step == 0")) == (20000, 2858)


def test_slots_of_a_shader(box):
    path = dump(box, bytes(65 * 32) + struct.pack("<5fI", 1, 2, 3, 4, 0.5, 9))
    box.cli("import", "--layout", "slots", "--shader", "slots.spv", "--groups", "2", path)
    assert [(record["thread"], record["local"][0], record["message"]) for record in box.json("query")] == [
        (65, 1, "color=1, 2, 3, 4 shadow=0.5 steps=9")]


@pytest.mark.parametrize("data, flags, status, says", [
    (b"", "--layout text", 1, "0 bytes, too few"),
    (b"\xef\xbe\xad\xde", "--layout append:%u", 1, "no whole number of entries"),
    (b"abc", "--layout slots:%u", 1, "one element takes 4"),
    (b"", "--layout ring", 2, "bad layout 'ring'"),
    (b"", "--layout slots", 2, "needs --shader"),
    (b"", "--layout slots --shader logger.cursor.spv", 2, "writes: 0."),
    (b"", "--layout slots --shader logger.cursor.spv --binding 0.0", 1, "doesn't end with an array"),
    (b"", "--layout text --groups 2", 2, "needs --group-size"),
    (b"", "--cursor 1", 2, "need --layout")])
def test_a_bad_dump_adds_no_run(box, data, flags, status, says):
    assert says in box.cli("import", *flags.split(), dump(box, data), status=status).stderr
    assert box.json("runs") == []

"""`import --layout`"""

import struct

import pytest

from harness import SHADERLOG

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


LINES = "3 warn: x=1.5\n4 caf\u00e9\nno thread\n"


@pytest.mark.parametrize("has_cursor", [False, True])
@pytest.mark.parametrize("text", [LINES, "\ufeff" + LINES.replace("\n", "\r\n"), "\n\n\n\n" + LINES.strip()])
def test_plain_text_is_read_whole(box, text, has_cursor):
    data = text.encode()
    said = box.cli("import", "--layout", "text", *["--cursor", len(data)] * has_cursor, dump(box, data)).stderr
    assert ("all of it is read" in said) != has_cursor and "lost" not in said
    assert [(record.get("thread"), record["level"], record["message"]) for record in box.json("query")] == [
        (3, "warn", "warn: x=1.5"), (4, "info", "caf\u00e9"), (None, "info", "no thread")]


def test_text_after_a_count_still_reports_its_loss(box):
    said = box.cli("import", "--layout", "text", dump(box, struct.pack("<I", 0xFEFF) + b"1 a\n2 b\n")).stderr
    assert "all of it" not in said and "lost" in said
    assert [record["message"] for record in box.json("query")] == ["a", "b"]


def test_text_read_as_slots_gets_a_notice(box):
    assert "looks like text" in box.cli("import", "--layout", "slots:%u", dump(box, LINES.encode())).stderr


@pytest.mark.parametrize("layout, filler, last", [
    ("text", b"\n", b"7 end=9"), ("text:2", b"\0", b"07end=9"), ("slots:end=%v16u", b"\0", bytes([9]) * 64)],
    ids=["newlines", "padding", "slots"])
def test_memory_does_not_grow_with_the_dump(box, layout, filler, last):
    def peak_kib(size):
        cursor = ["--cursor", size + len(last)] * layout.startswith("text")
        path = dump(box, filler * size + last)
        result = box.call(["/usr/bin/time", "-f", "%M", SHADERLOG, "import", "--layout", layout, *cursor, path],
                          env={"ASAN_OPTIONS": "quarantine_size_mb=1"})
        assert box.json("query")[0]["message"].startswith("end=")
        return int(result.stderr.split()[-1])

    assert peak_kib(16 << 20) < peak_kib(1 << 20) + (6 << 10)


def test_entries_and_slots_keep_their_places_in_a_long_dump(box):
    count = 12000  # In 12-byte entries, which don't divide a power of two.
    entries = b"".join(struct.pack("<3I", thread, thread, 1) for thread in range(count))
    for layout, data in (("append:at=%u %u", struct.pack("<I", 3 * count) + entries), ("slots:at=%u %u %u", entries)):
        box.cli("import", "--layout", layout, dump(box, data))
        assert [(record["thread"], record["args"][0]) for record in box.json("query")] == [
            (thread, thread) for thread in range(count)]


def test_slots_of_a_shader(box):
    path = dump(box, bytes(65 * 32) + struct.pack("<5fI", 1, 2, 3, 4, 0.5, 9))
    box.cli("import", "--layout", "slots", "--shader", "slots.spv", "--groups", "2", path)
    assert [(record["thread"], record["local"][0], record["message"]) for record in box.json("query")] == [
        (65, 1, "color=1, 2, 3, 4 shadow=0.5 steps=9")]


@pytest.mark.parametrize("data, flags, status, says", [
    (b"", "--layout text", 1, "0 bytes, too few"),
    (b"\xef\xbe\xad\xde", "--layout append:%u", 1, "no whole number of entries"),
    (LINES.encode(), "--layout append:x=%f", 1, "it is text"),
    (LINES.encode("latin-1"), "--layout append:here --cursor 2", 1, "it is text"),
    (LINES.encode("utf-16"), "--layout text", 1, "UTF-16"),
    (LINES.encode("utf-16-be"), "--layout append:here", 1, "UTF-16"),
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

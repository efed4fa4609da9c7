"""shaderlog dap: whole sessions through Microsoft's test client, and the bytes that no client would send."""

import json
import re
import signal
import subprocess
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pytest

from harness import BUILD, SHADERLOG, SOURCE, TIMEOUT, VKPLAY, wait_until

FOLDER = SOURCE / "tests/e2e/dap"


def compile_modules(box):
    text = (FOLDER / "lights.comp").read_text()
    (box.folder / "src").mkdir()
    (box.folder / "src/lights.comp").write_text(text)
    (box.folder / "long.comp").write_text(text.replace("n < 40u; n++) squares[n]", "n < 9999u; n++) squares[0]"))
    elsewhere = "/elsewhere/shaders/lights.comp"
    here = "." + "src/lights.comp".rjust(len(elsewhere) - 1, "/")  # The other path takes its place, byte for byte.
    for name, *words in (["full", "-gVS", here], ["relative", "-gVS", "src/lights.comp"], ["bare", "src/lights.comp"],
                         ["lines", "-g", "src/lights.comp"], ["long", "-g", "long.comp"]):
        box.call(["glslangValidator", "-V", *words, "-o", f"{name}.spv"], cwd=box.folder)
    box.call(["spirv-opt", "--inline-entry-points-exhaustive", "relative.spv", "-o", "inlined.spv"], cwd=box.folder)
    for source, target, old, new in (("full", "full", here.encode(), elsewhere.encode()),
                                     ("lines", "odd_names", b"power\0", b'\xff"\n\x1b\\\0')):
        (box.folder / f"{target}.spv").write_bytes((box.folder / f"{source}.spv").read_bytes().replace(old, new))


def test_sessions(box):
    compile_modules(box)
    box.run([VKPLAY, "full.spv"], "--trace", "--thread", "0..63", cwd=box.folder)
    box.run([VKPLAY, "full.spv"], "--trace", "--thread", "1,2", "--save", "two.shaderlog", cwd=box.folder)
    result = box.call(["node", FOLDER / "scenarios.mjs"], cwd=box.folder, status=None,
                      env={"SHADERLOG": str(SHADERLOG), "VKPLAY": str(VKPLAY), "TIMEOUT": str(TIMEOUT)})
    assert result.returncode == 0 and re.search(r" pass [1-9]", result.stdout), result.stdout + result.stderr


def framed(content):
    return b"Content-Length: %d\r\n\r\n%s" % (len(content), content)


def request(seq, command, **arguments):
    return framed(json.dumps({"seq": seq, "type": "request", "command": command, "arguments": arguments}).encode())


def read_message(stream):
    header = stream.readline()
    if not header:
        return None
    assert stream.readline() == b"\r\n"
    return json.loads(stream.read(int(re.fullmatch(rb"Content-Length: (\d+)\r\n", header)[1])).decode())


def start_adapter(box):
    adapter = box.start([SHADERLOG, "dap"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    return adapter, adapter.stdin.buffer, adapter.stdout.buffer


def responses_to(box, sent):
    adapter, requests, replies = start_adapter(box)
    requests.write(sent)
    requests.close()
    messages = list(iter(lambda: read_message(replies), None))
    assert [message["seq"] for message in messages] == list(range(1, len(messages) + 1))
    return [message for message in messages if message["type"] == "response"], adapter.wait()


def test_a_bad_message_gets_an_error_and_the_next_one_an_answer(box):
    cases = [
        (framed(b'{"seq": 5, "command": "next", '), 5, "isn't valid JSON"),
        (framed(b'{"seq": 5, "command": "\xff"}'), 5, "UTF-8"),
        (framed(b""), 0, "isn't valid JSON"),
        (framed(b"[]"), 0, "must be a JSON object"),
        (framed(b'{"seq": 5, "type": "request"}'), 5, "'command' is missing"),
        (framed(b'{"seq": 1e99, "type": "request", "command": "next"}'), 0, "'seq' must be"),
        (framed(b'{"seq": 5, "type": "request", "command": "next", "arguments": 1}'), 5, "'arguments' must be"),
        (framed(b'{"seq": 5, "arguments": ' + b"[" * 100_000), 5, "nested more than"),
        (request(5, "setBreakpoints", source={"path": 1}), 5, "'path' must be a string"),
        (request(5, "initialize", pathFormat="uri"), 5, "'pathFormat'"),
        (b"Content-Length: 999999999999\r\n\r\n", 0, "over the limit of 4M"),
        (b"Content-Length: -1\r\n\r\n{}", 0, "must be a number"),
        (b"Content-Type: text\r\n\r\n{}", 0, "lacks its Content-Length"),
        (b'{"seq": 5}', 0, "must start with a header"),
        (b"a" * 100_000, 0, "over the limit"),
    ]
    responses, status = responses_to(box, b"".join(bad + request(9, "threads") for bad, _, _ in cases))
    assert status == 0 and len(responses) == 2 * len(cases)
    for (_, seq, reason), refusal, answer in zip(cases, responses[::2], responses[1::2]):
        assert (refusal["success"], refusal["request_seq"]) == (False, seq) and reason in refusal["message"], refusal
        assert (answer["success"], answer["request_seq"]) == (True, 9)


def test_an_oversized_request_is_refused_by_its_number(box):
    (refusal, answer), _ = responses_to(box, request(5, "evaluate", expression="a" * 5_000_000) + request(6, "threads"))
    assert (refusal["request_seq"], refusal["command"], refusal["success"]) == (5, "evaluate", False)
    assert answer["success"]


def test_input_that_ends_within_a_message_is_an_error(box):
    (refusal,), status = responses_to(box, request(1, "threads")[:-1])
    assert "ended within a message" in refusal["message"] and status == 1


@pytest.mark.parametrize("ending", ["disconnect", "end of input", "kill"])
def test_the_program_ends_with_the_session(box, ending):
    def is_alive(pid):
        try:
            return ") Z " not in Path(f"/proc/{pid}/stat").read_text()
        except OSError:
            return False

    adapter, requests, replies = start_adapter(box)
    # An adapter that is killed can't follow up with SIGKILL.
    script = "echo $$; exec sleep 9999" if ending == "kill" else "trap '' TERM; sleep 9999 & echo $$ $!; wait"
    requests.write(request(1, "launch", program="sh", args=["-c", script]))
    requests.flush()
    while (body := read_message(replies)["body"]).get("category") != "stdout":
        pass
    pids = body["output"].split()
    assert pids and all(map(is_alive, pids))
    if ending == "disconnect":
        requests.write(request(2, "disconnect"))
        requests.flush()
        assert [read_message(replies)["success"] for _ in ("launch", "disconnect")] == [False, True]
    elif ending == "kill":
        adapter.kill()
    else:
        requests.close()
    assert adapter.wait(TIMEOUT) == (-signal.SIGKILL if ending == "kill" else 0)
    wait_until(lambda: not any(map(is_alive, pids)), "the program has ended")


def test_the_extension_is_whole_and_knows_every_filter(box):
    with zipfile.ZipFile(BUILD / "share/shaderlog/shaderlog.vsix") as vsix:
        package = json.loads(vsix.read("extension/package.json"))
        assert str(Path("extension", package["main"])) in vsix.namelist() and "[Content_Types].xml" in vsix.namelist()
        identity = ElementTree.fromstring(vsix.read("extension.vsixmanifest")).find(".//{*}Identity")
    assert identity.get("Version") == package["version"] == box.cli("--version").stdout.split()[-1]
    filters = re.findall(r"^  (?:-\w,)?--(\w+) ", box.cli("debug", "--help").stdout.split("Filters")[1], re.MULTILINE)
    attach = package["contributes"]["debuggers"][0]["configurationAttributes"]["attach"]["properties"]
    assert set(attach) - set(filters) == {"capture", "cwd", "sourceFolders", "stopOnEntry"}
    assert set(filters) < set(attach)

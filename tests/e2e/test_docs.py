"""The manual: its links lead somewhere, and the commands that it starts with do as shown."""

import os
import re
import shlex
import shutil
import subprocess
from collections import Counter

import pytest

from harness import BUILD, SOURCE, VKPLAY, WORKLOADS, vkplay, wait_until
from live_support import compile_stage
from test_capture_filters import Program

README = SOURCE / "README.md"
MANUAL = sorted((SOURCE / "docs").rglob("*.md"))
PAGES = [README, *MANUAL, SOURCE / "examples/README.md", *sorted(SOURCE.glob("tests/*/README.md"))]
FENCED = re.compile(r"^```(\w*)[^\n]*\n(.*?)^```$", re.M | re.S)


def prose(page):
    return FENCED.sub("", page.read_text())


def blocks(page, language=""):
    return [text for tag, text in FENCED.findall(page.read_text()) if tag == language]


# ---- Links ----

def links(page):
    """The file and the anchor of each relative link."""
    for target in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        if not re.match(r"\w+:", target):
            path, _, anchor = target.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    """As GitHub makes them from the headings."""
    seen = Counter()
    for heading in re.findall(r"^#+ (.+)", prose(page), re.M):
        anchor = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
        yield f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor
        seen[anchor] += 1


def test_every_link_leads_somewhere():
    found = [(page, path, anchor) for page in PAGES for path, anchor in links(page)]
    assert any(anchor for _, _, anchor in found)
    assert [f"{page}: {path}#{anchor}" for page, path, anchor in found
            if not path.exists() or anchor and anchor not in anchors(path)] == []


def test_the_readme_leads_to_every_page():
    assert MANUAL and set(MANUAL) - {path for path, _ in links(README)} == set()


# ---- Commands ----

class Checkout:
    """A folder that looks like the repository after deploy/quickstart, for commands to litter."""

    def __init__(self, box):
        self.box = box
        self.folder = box.folder / "checkout"
        (self.folder / "build/examples").mkdir(parents=True)
        (self.folder / "build/bin").symlink_to(BUILD / "bin")
        shutil.copy(BUILD / "examples/histogram", self.folder / "build/examples")
        shutil.copytree(SOURCE / "examples/histogram", self.folder / "examples/histogram")
        self.env = {"PATH": f"{BUILD}/bin:{os.environ['PATH']}"}

    def shell(self, line, status=0):
        """What a command shows on a terminal."""
        return self.box.call(["sh", "-c", f"exec 2>&1; {line}"], status, self.env, cwd=self.folder).stdout

    def rebuild_example(self, fix):
        """Puts `fix` in place of the shader's line that starts alike, and builds that with no build folder."""
        shader = self.folder / "examples/histogram/histogram.comp"
        fixed, count = re.subn(re.escape(fix.partition("=")[0]) + "=.*\n", fix, shader.read_text())
        assert count == 1
        shader.write_text(fixed)
        self.shell("cd examples/histogram && "
                   "glslangValidator -V -g --vn kHistogramShader histogram.comp -o histogram_shader.h && "
                   "c++ -std=c++20 -I../.. *.cc -lvulkan -o ../../build/examples/histogram")


@pytest.fixture
def checkout(box):
    return Checkout(box)


def is_session(block):
    return block.startswith("$ ")


def steps(page):
    """Each command after a prompt, and the output shown below it."""
    return [step for block in filter(is_session, blocks(page))
            for step in re.findall(r"^\$ (.+)\n((?:(?!\$ ).*\n)*)", block, re.M)]


def listed(page):
    """The commands of each block that has no prompts, less their comments."""
    return [[re.sub(r" +#.*", "", line) for line in block.splitlines()]
            for block in blocks(page) if not is_session(block)]


def assert_as_shown(output, shown):
    """`...` stands for any lines, or within a line for the rest of it."""
    pattern = "".join("(?:.*\n)*" if line == "...\n" else re.escape(line).replace(re.escape("..."), ".*")
                      for line in shown.splitlines(keepends=True))
    if not re.fullmatch(pattern, output):
        assert output == shown


@pytest.mark.parametrize("page", ["README.md", "examples/README.md", "docs/getting-started.md"])
def test_a_session_goes_as_shown(checkout, page):
    page = SOURCE / page
    assert len(steps(page)) >= 3
    for command, shown in steps(page):
        if command == "cmake --build build --target histogram":
            [fix] = [block for block in blocks(page, "glsl") if "min(" in block]
            checkout.rebuild_example(fix)
        else:
            assert_as_shown(checkout.shell(command, status=1 if shown.startswith("first difference") else 0), shown)


def test_the_live_loop_goes_as_shown(box, checkout, display):
    page = SOURCE / "docs/live.md"
    shader, fix = blocks(page, "glsl")

    def save(text):
        (checkout.folder / "glow.frag").write_text(text)
        checkout.shell("glslangValidator -V -g glow.frag && mv frag.spv glow.spv")

    def start(command):
        with (box.folder / "shown").open("w") as output:
            box.start(shlex.split(command), env=checkout.env, cwd=checkout.folder, stdout=output, stderr=output)

    def shown_so_far():
        return (box.folder / "shown").read_text().replace("-nan", "nan")  # The sign is the processor's choice.

    save(shader)
    corners = compile_stage(box, "cover.vert", "void main() { gl_Position = vec4(gl_VertexIndex == 1 ? 3 : -1, "
                                               "gl_VertexIndex == 2 ? 3 : -1, 0, 1); }")
    program = vkplay(f"{corners} glow.spv --draw=104,104 --present --churn --reload --fps=30 --frames=99999")
    (checkout.folder / "app").write_text(f"#!/bin/sh\nexec {shlex.join(map(str, program))}\n")
    (checkout.folder / "app").chmod(0o755)

    (run, _), *questions, (tail, followed) = steps(page)
    start(run)
    wait_until(lambda: any(run["frames"] for run in box.json("runs")), "the program draws")
    for command, shown in questions:
        assert_as_shown(checkout.shell(command), shown)
        frames = box.last_run()["frames"]
        if " set " in command:
            wait_until(lambda: box.last_run()["frames"] > frames + 3, "a whole frame has been captured")
    start(tail)
    wait_until(lambda: "glow=nan" in shown_so_far(), "the tail has begun")
    save(re.sub(r"  float glow.*\n", fix, shader))
    wait_until(lambda: "glow=1.000\n" in shown_so_far(), "the fix shows")
    assert_as_shown("".join(shown_so_far().partition("glow=1.000\n")[:2]), followed)


def test_the_readme_s_set_up_is_what_a_bare_debian_gets(box):
    """These commands take root, a network and a long time, so that script is what runs them."""
    planned = box.call([SOURCE / "tests/install/bare-debian", "--list"]).stdout.splitlines()
    assert planned == listed(README)[0] and all(os.access(SOURCE / command, os.X_OK) for command in planned)


def test_the_readme_s_commands_work_on_a_program_of_one_s_own(box, checkout):
    _, uses = listed(README)
    assert uses
    for name in ("app", "tests"):
        program = checkout.folder / name
        program.write_text(f"#!/bin/sh\nexec {shlex.join([str(VKPLAY), str(WORKLOADS / 'hello.spv')])}"
                           " --groups=3,2 --commands=6\n")
        program.chmod(0o755)
    box.run([checkout.folder / "app"])  # An earlier run, to compare with.
    for command in uses:
        words = shlex.split(command)
        if words[1] == "tail":
            tail = box.start(words, env=checkout.env, stdout=subprocess.PIPE)
            box.run(vkplay("paint.vert.spv paint.frag.spv --draw=641,361"), *words[2:])
            assert "pixel 640,360" in tail.stdout.readline()
        elif words[1] == "set":
            running = Program(box, "hello.spv")
            assert checkout.shell(command)
            running.kill()
        else:
            assert checkout.shell(command), command

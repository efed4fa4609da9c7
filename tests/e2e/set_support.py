"""Programs that run until a test ends them, for `shaderlog set` to work on."""

import re
import subprocess
from pathlib import Path

from harness import SHADERLOG, VALIDATION, checksum, validation_ids, vkplay, wait_until

VKCUBE = ["vkcube", "--width", "64", "--height", "64"]


def resident_bytes(pid):
    """A process's own, without the memory that it shares with the daemon."""
    return int(re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) << 10


class Running:
    """Any program under `shaderlog run`, from its first submit on."""

    def __init__(self, box, command, *flags, env=None, **options):
        self.box = box
        earlier = {run["run"] for run in box.json("runs")}
        self.log = box.folder / f"program-{len(earlier) + 1}.log"
        options.setdefault("stdin", subprocess.PIPE)
        with self.log.open("w") as log:
            self.process = box.start([SHADERLOG, "run", "--quiet", *flags, "--", *command], env=env, stdout=log,
                                     stderr=log, **options)
        new = wait_until(lambda: self.is_alive() and {run["run"] for run in box.json("runs")} - earlier, "it has a run")
        self.id = str(min(new))
        wait_until(lambda: self.is_alive() and self.run()["dispatches"], "the program submits work")

    def is_alive(self):
        assert self.process.poll() is None, self.log.read_text()
        return True

    def run(self):
        return self.box.json("runs", "--run", self.id)[0]

    def set(self, *flags, status=0):
        """What it says."""
        return self.box.cli("set", "--run", self.id, *flags, status=status).stderr

    def hold(self, *flags):
        """The first frame in which a change holds."""
        said = self.set(*flags)
        frame = re.search(r"from frame (\d+)", said)
        assert frame, said
        return int(frame[1])

    def reach(self, frame):
        """Waits until the program is a few frames past that one."""
        wait_until(lambda: self.is_alive() and self.run()["frames"] > frame + 4, f"frame {frame} is over")

    def records(self, *filters):
        return self.box.json("query", "--run", self.id, *filters)


class Playing(Running):
    """vkplay, under the validation layer."""

    def __init__(self, box, line, *flags, env=VALIDATION):
        self.line = line
        self.env = env
        super().__init__(box, vkplay(f"{line} --fps=100 --frames=999999 --until-eof"), *flags, env=env)

    def finish(self, compare=True):
        """Ends it, and checks that it did as it does bare. Returns its output."""
        self.process.stdin.close()
        status = self.process.wait()
        output = self.log.read_text()
        assert status == 0, output
        frames = re.search(r"played=(\d+)", output)[1]
        if compare:
            assert checksum(output) == checksum(self.box.call(vkplay(f"{self.line} --frames={frames}")).stdout)
        if validation_ids(output):
            bare = self.box.call(vkplay(f"{self.line} --frames=3"), env=self.env).stdout
            assert validation_ids(output) <= validation_ids(bare), output[:4000]
        run = self.run()
        assert run["complete"] and not any(run["lost"].values()), run
        return output

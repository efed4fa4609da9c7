"""A throwaway view of this machine, in which a test may install packages and add users."""

import shutil
import subprocess
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = SOURCE / "build"
CONSUMER = SOURCE / "tests/install/consumer"

# Only ever reached when something is stuck. A build with a cold compiler cache must fit.
TIMEOUT = 3600

USER = "shaderlog-tester"
HOME = Path("/home") / USER
RUNTIME = Path("/run/user") / USER


def call(*command, status=0, **options):
    """Runs a command to its end, checks its status unless that is None, and returns the result."""
    result = subprocess.run([str(word) for word in command], stdin=subprocess.DEVNULL, capture_output=True, text=True,
                            timeout=TIMEOUT, **options)
    assert status in (None, result.returncode), f"{command}\n{result.stdout[-3000:]}\n{result.stderr[-3000:]}"
    return result


class Machine:
    """Private mount and process namespaces. Changes go to memory, and no other process sees them."""

    def __init__(self, hidden):
        """The folders in `hidden` look empty."""
        self.keeper = subprocess.Popen(
            ["unshare", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc", "sh", "-c", "echo; read _"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd="/")
        assert self.keeper.stdout.readline(), "can't make namespaces"
        self.proc = Path(f"/proc/{self.keeper.pid}")
        self.user_env = {"HOME": HOME, "XDG_RUNTIME_DIR": RUNTIME, "PATH": "/usr/bin", "LC_ALL": "C.UTF-8"}

        self._cover("/run")
        for folder in ("etc", "home", "opt", "usr", "var"):
            upper, work = f"/run/{folder}.upper", f"/run/{folder}.work"
            self.root("install", "-d", upper, work)
            self.root("mount", "--no-mtab", "-t", "overlay", "overlay", f"/{folder}",
                      "-o", f"lowerdir=/{folder},upperdir={upper},workdir={work}")
        for folder in [*hidden, "/tmp"]:
            if self.path(folder).exists():
                self._cover(folder)
        self.root("rm", "-f", "/var/lib/man-db/auto-update")  # Indexing would only take time.
        self.root("useradd", "--create-home", "--home-dir", HOME, "--user-group", USER)
        self.root("install", "-d", "-m", "700", "-o", USER, RUNTIME)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.keeper.communicate()  # The namespace's other processes end with its first.

    def _cover(self, folder):
        self.root("mount", "--no-mtab", "-t", "tmpfs", "tmpfs", folder)

    def _entered(self, *command):
        return ["nsenter", f"--mount={self.proc}/ns/mnt", f"--pid={self.proc}/ns/pid_for_children", *command]

    def path(self, inner):
        """Where this process finds one of the machine's files."""
        return self.proc / "root" / Path(inner).relative_to("/")

    def copy_in(self, source, folder):
        target = Path(folder) / source.name
        (shutil.copytree if source.is_dir() else shutil.copy)(source, self.path(target))
        self.root("chmod", "-R", "a+rX", target)
        return target

    def root(self, *command, **options):
        return call(*self._entered("env", "-i", "PATH=/usr/sbin:/usr/bin:/sbin:/bin", *command), **options)

    def user_command(self, *command, cwd=HOME):
        variables = [f"{name}={value}" for name, value in self.user_env.items()]
        return self._entered("setpriv", "--reuid", USER, "--regid", USER, "--clear-groups",
                             "env", "-i", "-C", cwd, *variables, *command)

    def user(self, *command, cwd=HOME, **options):
        """Runs a command without privileges."""
        return call(*self.user_command(*command, cwd=cwd), **options)

import contextlib
import tempfile
from pathlib import Path

import pytest

from harness import Sandbox


@pytest.fixture
def box():
    # Not pytest's tmp_path, which can be too long for a socket.
    with tempfile.TemporaryDirectory(prefix="shaderlog-test-") as folder:
        with contextlib.closing(Sandbox(Path(folder))) as sandbox:
            yield sandbox

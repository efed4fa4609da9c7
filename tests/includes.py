#!/usr/bin/env python3
"""Checks that each folder includes only what tests/includes.txt allows it to. Run it from the project's root."""

import re
import subprocess
import sys
from pathlib import Path, PurePath

RULES = "tests/includes.txt"


def read_rules(text):
    """Maps each folder to all that it may include: itself, those it names, and what they may include."""
    allowed = {}
    for line in re.sub(r"#.*", "", text).splitlines():
        if not line.strip():
            continue
        folders, names = (side.split() for side in line.split(":"))
        if unknown := [name for name in names if name not in allowed]:
            sys.exit(f"{RULES}: {folders[0]} names {unknown[0]}, which isn't listed above it")
        allowed |= dict.fromkeys(folders, set(folders).union(*(allowed[name] for name in names)))
    return allowed


def violations(allowed, sources):
    """Takes the text of each C++ file by its path."""
    for path, text in sources.items():
        folder = str(PurePath(path).parent)
        if folder not in allowed:
            yield f"{path}: {RULES} has no rule for {folder}"
            continue
        for number, line in enumerate(text.splitlines(), 1):
            included = re.match(r'#\s*include\s*"(.+)/[^/]+"', line)
            if included and included[1] not in allowed[folder]:
                yield f"{path}:{number}: {folder} may not include {included[1]}; see {RULES}"


def main():
    paths = subprocess.check_output(["git", "ls-files", "*.h", "*.cc", ":!tests", ":!examples"], text=True).splitlines()
    found = list(violations(read_rules(Path(RULES).read_text()), {path: Path(path).read_text() for path in paths}))
    sys.exit("\n".join(found) or None)


if __name__ == "__main__":
    main()

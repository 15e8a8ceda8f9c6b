"""Fills a fuzzer's corpus with the test suite's cases. Usage: samples.py TARGET DIRECTORY"""

import hashlib
import json
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

DATA = Path(__file__).parent.parent / "tests" / "data"
POWERSHELL = re.compile(r"(?:pwsh|powershell|cmd)\b[^']*'(.*)'", re.DOTALL)
# These are all called `a` in the `files` target.
SCRIPTS = {".sql", ".py", ".js", ".ps1", ".cmd"}


def cases(*patterns: str) -> Iterator[dict[str, Any]]:
    for pattern in patterns:
        for path in sorted(DATA.glob(pattern)):
            yield from map(json.loads, path.read_bytes().splitlines())


def commands(*patterns: str) -> Iterator[str]:
    return (case["command"] for case in cases(*patterns) if "command" in case)


def payload() -> Iterator[bytes]:
    return (json.dumps(case["payload"]).encode() for case in cases("payloads/*.jsonl"))


def shell() -> Iterator[bytes]:
    return (command.encode() for command in commands("shell*.jsonl", "scenes/*.jsonl"))


def powershell() -> Iterator[bytes]:
    for command in commands("powershell.jsonl", "scenes/powershell.jsonl"):
        if found := POWERSHELL.fullmatch(command):
            yield found[1].replace("'\"'\"'", "'").encode()
    for case in cases("scenes/powershell.jsonl"):
        if case.get("tool") == "PowerShell" and "input" in case:
            yield case["input"]["command"].encode()


def files() -> Iterator[bytes]:
    for name in ("a.tar", "a.zip"):
        yield f"{name}\n".encode() + (DATA / "archives" / name).read_bytes()
    for case in cases("scenes/*.jsonl"):
        for place, content in case.get("files", {}).items():
            path = Path(place)
            name = f"a{path.suffix}" if path.suffix in SCRIPTS else path.name
            yield f"{name}\n{content}".encode()


SAMPLES: dict[str, Callable[[], Iterator[bytes]]] = {
    "payload": payload,
    "shell": shell,
    "powershell": powershell,
    "files": files,
}

if __name__ == "__main__":
    target, directory = sys.argv[1:]
    if target in SAMPLES:
        for sample in SAMPLES[target]():
            Path(directory, hashlib.sha1(sample).hexdigest()).write_bytes(sample)

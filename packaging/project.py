"""What the packaging scripts know of weave: its manifest, its platforms and its tools."""

import os
import shutil
import subprocess
import sys
import venv
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import tomllib

ROOT = Path(__file__).resolve().parent.parent
DIST = ROOT / "target" / "dist"
TOOLS = ROOT / "target" / "tools"
CRATE = tomllib.loads((ROOT / "Cargo.toml").read_text(encoding="utf-8"))["package"]
NAME: str = CRATE["name"]
VERSION: str = CRATE["version"]
SCRIPTS = "Scripts" if sys.platform == "win32" else "bin"


@dataclass(frozen=True)
class Platform:
    """A Rust target, with Node's names for its system and processor."""

    target: str
    os: str
    cpu: str

    @property
    def binary(self) -> str:
        return "weave.exe" if self.os == "win32" else "weave"

    @property
    def npm_name(self) -> str:
        return f"{NAME}-{self.os}-{self.cpu}"

    @property
    def archive(self) -> str:
        """As `package.metadata.binstall` in Cargo.toml has it."""
        suffix = "zip" if self.os == "win32" else "tar.gz"
        return f"weave-v{VERSION}-{self.target}.{suffix}"


PLATFORMS = [
    Platform("x86_64-unknown-linux-gnu", "linux", "x64"),
    Platform("aarch64-unknown-linux-gnu", "linux", "arm64"),
    Platform("x86_64-apple-darwin", "darwin", "x64"),
    Platform("aarch64-apple-darwin", "darwin", "arm64"),
    Platform("x86_64-pc-windows-msvc", "win32", "x64"),
    Platform("aarch64-pc-windows-msvc", "win32", "arm64"),
]


def run(
    program: str | Path,
    *args: str | Path,
    cwd: Path = ROOT,
    env: Mapping[str, str] | None = None,
) -> str:
    """Gives the program's output, and ends this script if it fails."""
    # On Windows this adds `.exe` or `.cmd`, which Python 3.11 does only for a bare name.
    folder, name = os.path.split(program)
    found = shutil.which(name, path=folder or None)
    if found is None:
        sys.exit(f"error: {program} is needed, and was not found")
    done = subprocess.run(
        [found, *args], cwd=cwd, env=env, stdout=subprocess.PIPE, check=False
    )
    output = done.stdout.decode(errors="replace")
    if done.returncode:
        sys.exit(f"{output}error: {program} failed with status {done.returncode}")
    return output


def python_tools(*requirements: str) -> Path:
    """Installs tools from PyPI under target/, and gives the folder of their commands."""
    commands = TOOLS / "python" / SCRIPTS
    if not shutil.which("pip", path=commands):
        venv.create(commands.parent, with_pip=True)
    run(commands / "pip", "install", "--quiet", *requirements)
    return commands

#!/usr/bin/env python3
"""Add the Homebrew formula and SHA256SUMS to the packages of every platform."""

import argparse
import hashlib
import sys
from pathlib import Path
from string import Template

from project import CRATE, NAME, PLATFORMS, ROOT, VERSION


def checksum(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


def formula(folder: Path, repository: str) -> str:
    values = {"homepage": repository, "version": VERSION, "license": CRATE["license"]}
    for platform in PLATFORMS:
        url = f"{repository}/releases/download/v{VERSION}/{platform.archive}"
        key = f"{platform.os}_{platform.cpu}"
        values[f"{key}_url"] = url
        values[f"{key}_sha256"] = checksum(folder / platform.archive)
    template = ROOT / "packaging" / "formula.rb.in"
    return Template(template.read_text()).substitute(values)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds what build.py made on each")
    parser.add_argument("repository", help="the URL of the repository with the release")
    args = parser.parse_args()
    folder, repository = args.folder, args.repository.rstrip("/")

    wanted = [f"{NAME}-{VERSION}.tgz"]
    for platform in PLATFORMS:
        wanted += [platform.archive, f"{platform.npm_name}-{VERSION}.tgz"]
    if missing := [name for name in wanted if not (folder / name).is_file()]:
        sys.exit(f"error: {folder} lacks {', '.join(missing)}")
    if CRATE.get("repository") != repository:
        advice = f'set `repository = "{repository}"` in Cargo.toml'
        print(f"warning: for `cargo binstall`, {advice}", file=sys.stderr)

    (folder / f"{NAME}.rb").write_text(formula(folder, repository))
    files = sorted(file for file in folder.iterdir() if file.name != "SHA256SUMS")
    lines = [f"{checksum(file)}  {file.name}\n" for file in files]
    (folder / "SHA256SUMS").write_text("".join(lines))


if __name__ == "__main__":
    main()

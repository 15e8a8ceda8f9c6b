#!/usr/bin/env python3
"""Build this machine's wheel, npm packages and archive into target/dist.

All hold the same binary, from one build. Nothing is published.
"""

import argparse
import json
import os
import shutil
import struct
import sys
import tempfile
from pathlib import Path

from project import (
    CRATE,
    DIST,
    NAME,
    PLATFORMS,
    ROOT,
    VERSION,
    Platform,
    python_tools,
    run,
)

HERE = ROOT / "packaging"
PYTHON_TOOLS = ["maturin==1.16.0", "wheel==0.48.0"]
DOCUMENTS = [ROOT / "README.md", ROOT / "LICENSE"]


def this_platform() -> Platform:
    host = run("rustc", "--print", "host-tuple").strip()
    for platform in PLATFORMS:
        if platform.target == host:
            return platform
    known = ", ".join(platform.target for platform in PLATFORMS)
    sys.exit(f"error: there are no packages for {host}, only for {known}")


def compile_wheel(platform: Platform, profile: str, tools: Path, work: Path) -> Path:
    """Gives maturin's wheel, unpacked."""
    options, env = ["--profile", profile], dict(os.environ)
    # build.rs links the binary for x86-64 Linux statically, and macOS allows no such thing.
    if platform.os != "darwin" and platform.target != "x86_64-unknown-linux-gnu":
        # Without a target, the flag would reach procedural macros too.
        options += ["--target", platform.target]
        env["RUSTFLAGS"] = f"{env.get('RUSTFLAGS', '')} -C target-feature=+crt-static"
    run(
        tools / "maturin", "build", "--out", work, *options, cwd=HERE / "wheel", env=env
    )
    run(tools / "wheel", "unpack", "--dest", work / "wheel", next(work.glob("*.whl")))
    return next((work / "wheel").iterdir())


def needs_loader(binary: Path) -> bool:
    """Whether a 64-bit ELF file has a PT_INTERP header, as one that is not static does."""
    elf = binary.read_bytes()
    start, size, count = struct.unpack_from("<Q14xHH", elf, 0x20)
    kinds = (struct.unpack_from("<I", elf, start + n * size)[0] for n in range(count))
    return 3 in kinds


def pack_wheel(unpacked: Path, for_musl: bool, tools: Path, work: Path) -> None:
    """Adds what maturin refuses: a command beside a binary, and musl's tag on a gnu target."""
    info = next(unpacked.glob("*.dist-info"))
    shutil.copy(HERE / "wheel" / "weave_ward.py", unpacked)
    shutil.copy(ROOT / "LICENSE", info)
    entry = f"[console_scripts]\n{NAME} = weave_ward:main\n"
    (info / "entry_points.txt").write_text(entry)
    packed = work / "packed"
    packed.mkdir()
    run(tools / "wheel", "pack", "--dest-dir", packed, unpacked)
    if for_musl:
        tag = f"+musllinux_1_1_{os.uname().machine}"
        run(
            tools / "wheel",
            "tags",
            "--remove",
            "--platform-tag",
            tag,
            *packed.iterdir(),
        )
    shutil.move(next(packed.iterdir()), DIST)


def pack_npm(fields: dict[str, object], files: dict[str, Path], work: Path) -> None:
    """`fields` are those of package.json that the packages do not share."""
    folder = Path(tempfile.mkdtemp(dir=work))
    for name, source in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        shutil.copy(source, folder / name)
    shared = {key: CRATE[key] for key in ("license", "repository") if key in CRATE}
    manifest = {"name": NAME, "version": VERSION, **shared, **fields}
    (folder / "package.json").write_text(json.dumps(manifest, indent=2) + "\n")
    run("npm", "pack", "--loglevel=error", "--pack-destination", DIST, cwd=folder)


def pack_launcher(work: Path) -> None:
    fields = {
        "description": CRATE["description"],
        "keywords": CRATE["keywords"],
        # With only one command, `npx` runs it whatever the package is called.
        "bin": {"weave": "weave-ward.js"},
        "engines": {"node": ">=18"},
        "optionalDependencies": {it.npm_name: VERSION for it in PLATFORMS},
    }
    files = [HERE / "npm" / "weave-ward.js", *DOCUMENTS]
    pack_npm(fields, {file.name: file for file in files}, work)


def pack_binary(platform: Platform, binary: Path, work: Path) -> None:
    fields: dict[str, object] = {
        "name": platform.npm_name,
        "description": f"The binary of {NAME} for {platform.os} on {platform.cpu}",
        "os": [platform.os],
        "cpu": [platform.cpu],
        # Yarn would otherwise leave it in a zip file.
        "preferUnplugged": True,
    }
    pack_npm(fields, {f"bin/{binary.name}": binary, "LICENSE": ROOT / "LICENSE"}, work)


def pack_archive(platform: Platform, binary: Path, work: Path) -> None:
    folder = work / f"weave-v{VERSION}"
    folder.mkdir()
    for file in [binary, *DOCUMENTS]:
        shutil.copy(file, folder)
    kind = "zip" if platform.archive.endswith(".zip") else "gztar"
    made = shutil.make_archive(str(work / "archive"), kind, work, folder.name)
    shutil.move(made, DIST / platform.archive)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--profile", default="release", help="Cargo's profile")
    parser.add_argument(
        "--tag",
        help="build a release: its tag must match Cargo.toml, and Linux must be static",
    )
    args = parser.parse_args()
    if args.tag not in (None, f"v{VERSION}"):
        sys.exit(f"error: the tag is {args.tag}, but Cargo.toml has version {VERSION}")

    platform, tools = this_platform(), python_tools(*PYTHON_TOOLS)
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        unpacked = compile_wheel(platform, args.profile, tools, work)
        binary = next(unpacked.glob(f"*.data/scripts/{platform.binary}"))
        is_static = platform.os == "linux" and not needs_loader(binary)
        if platform.os == "linux" and not is_static:
            problem = "the binary is not static, so it needs this machine's C library"
            if args.tag:
                sys.exit(f"error: {problem}")
            print(f"warning: {problem}", file=sys.stderr)

        if DIST.exists():
            shutil.rmtree(DIST)
        DIST.mkdir(parents=True)
        pack_wheel(unpacked, is_static, tools, work)
        pack_launcher(work)
        pack_binary(platform, binary, work)
        pack_archive(platform, binary, work)
    for file in sorted(DIST.iterdir()):
        print(os.path.relpath(file))


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Install each package in target/dist as a user without Rust would, and try it.

Every test has a throwaway home outside the checkout. Arguments go to unittest.
"""

import functools
import hashlib
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import registry
from project import (
    CRATE,
    DIST,
    NAME,
    PLATFORMS,
    ROOT,
    SCRIPTS,
    TOOLS,
    VERSION,
    python_tools,
    run,
)

PYTHON_TOOLS = ["uv==0.13.8", "pipx==1.18.4"]
PNPM = "pnpm@12.26.0"
ON_WINDOWS = sys.platform == "win32"


@functools.cache
def built() -> Path:
    """The archive of this machine."""
    archives = [DIST / platform.archive for platform in PLATFORMS]
    return next(archive for archive in archives if archive.exists())


@functools.cache
def environment() -> dict[str, str]:
    """Package managers that know no package but those in target/dist, and no Rust."""
    prefix = TOOLS / "pnpm"
    run("npm", "install", "--prefix", prefix, "--no-audit", "--loglevel=error", PNPM)
    folders = [str(python_tools(*PYTHON_TOOLS)), str(prefix / "node_modules" / ".bin")]
    for folder in os.get_exec_path():
        if not any(shutil.which(it, path=folder) for it in ("cargo", "rustc", "weave")):
            folders.append(folder)
    url = registry.serve(DIST)
    inherited = ["SYSTEMROOT", "COMSPEC", "PATHEXT"] if ON_WINDOWS else []
    return {
        **{name: os.environ[name] for name in inherited},
        "PATH": os.pathsep.join(folders),
        "npm_config_registry": url,
        "pnpm_config_registry": url,
        "npm_config_audit": "false",
        "npm_config_update_notifier": "false",
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": DIST.as_uri(),
        "UV_OFFLINE": "1",
        "UV_FIND_LINKS": DIST.as_uri(),
        "UV_PYTHON": sys.executable,
    }


class Home(unittest.TestCase):
    def setUp(self) -> None:
        root = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        self.home = root / "a home"
        self.project, self.caches = self.home / "project", self.home / ".cache"
        for folder in (self.project, self.caches):
            folder.mkdir(parents=True)
        places = {"HOME": "", "USERPROFILE": "", "TMPDIR": ".cache", "TEMP": ".cache"}
        places |= {"APPDATA": "AppData/Roaming", "LOCALAPPDATA": "AppData/Local"}
        places |= {"XDG_CACHE_HOME": ".cache", "npm_config_cache": ".cache/npm"}
        places |= {"PIPX_HOME": ".local/pipx"}
        self.env = environment() | {k: str(self.home / v) for k, v in places.items()}

    def start(self, *words: str | Path) -> subprocess.Popen[str]:
        program = shutil.which(words[0], path=self.env["PATH"])
        assert program is not None, f"{words[0]} is not on PATH"
        pipe = subprocess.PIPE
        return subprocess.Popen(
            [program, *words[1:]],
            cwd=self.project,
            env=self.env,
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            encoding="utf-8",
        )

    def call(self, *words: str | Path, status: int = 0, stdin: str = "") -> str:
        """Gives standard output, or for status 2 standard error."""
        with self.start(*words) as process:
            output, errors = process.communicate(stdin)
        self.assertEqual(process.returncode, status, f"{words}\n{output}{errors}")
        return errors if status == 2 else output


class Installs(Home):
    def add_to_path(self, folder: Path) -> None:
        self.env["PATH"] = f"{folder}{os.pathsep}{self.env['PATH']}"

    def unpack(self) -> Path:
        shutil.unpack_archive(built(), self.home)
        return next((self.home / f"weave-v{VERSION}").glob("weave*"))

    def first_day(self, *weave: str | Path, copies: bool) -> Path:
        """Runs the README's first example, `init` and `doctor`. Gives the hook's program."""
        readme = (ROOT / "README.md").read_text(encoding="utf-8")
        example = re.search(
            r"(?s)```console\n\$ (?:weave|cargo .*? --) (.*?)\n(.*?)```", readme
        )
        assert example is not None
        # In a `.cmd` file's arguments, `&&` would be taken by cmd.
        if not (
            ON_WINDOWS
            and str(shutil.which(weave[0], path=self.env["PATH"]))
            .lower()
            .endswith(".cmd")
        ):
            shown = self.call(*weave, *shlex.split(example[1]), status=1)
            self.assertEqual(shown.replace("\\", "/"), example[2])

        self.call(*weave, "policy", "init")
        report = json.loads(self.call(*weave, "init", "--json"))
        self.assertEqual(report["copy"] is not None, copies)
        self.assert_guarded(*weave)

        settings = json.loads(Path(report["hooks"][0]["path"]).read_text())
        line = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
        program = Path(shlex.split(line)[0])
        # The bare binary, and so as fast as that.
        self.assertTrue(program.read_bytes() == self.unpack().read_bytes(), line)
        return program

    def assert_guarded(self, *weave: str | Path) -> None:
        (hook,) = json.loads(self.call(*weave, "doctor", "--json"))["hooks"]
        self.assertEqual((hook["state"], hook["probe"]), ("current", "denied"))

    def outlasts(self, folder: Path, *weave: str | Path) -> None:
        program = self.first_day(*weave, copies=True)
        shutil.rmtree(folder)
        folder.mkdir()
        self.assert_guarded(program)

    def test_archive(self) -> None:
        self.first_day(self.unpack(), copies=False)

    def test_npm_global(self) -> None:
        prefix = self.home / "npm"
        install = ["npm", "install", "--global", "--prefix", str(prefix), NAME]
        self.call(*install)
        self.add_to_path(prefix if ON_WINDOWS else prefix / "bin")
        self.first_day("weave", copies=False)
        shutil.rmtree(prefix)
        self.call(*install)
        self.assert_guarded("weave")

    def test_npm_in_a_project(self) -> None:
        (self.project / "package.json").write_text("{}")
        self.call("npm", "install", "--ignore-scripts", "--save-dev", NAME)
        self.outlasts(self.project / "node_modules", "npx", "--no", "--", "weave")

    def test_npx(self) -> None:
        self.outlasts(self.caches, "npx", "--yes", NAME)

    def test_pnpm_dlx(self) -> None:
        self.outlasts(self.caches, "pnpm", "--silent", "dlx", NAME)

    def test_pip_in_an_environment(self) -> None:
        commands = self.project / ".venv" / SCRIPTS
        self.call(sys.executable, "-m", "venv", "--without-pip", commands.parent)
        self.call("pip", "--python", commands.parent, "install", NAME)
        self.add_to_path(commands)
        self.outlasts(commands.parent, "weave")

    def test_uvx(self) -> None:
        self.outlasts(self.caches, "uvx", NAME)

    def test_pipx_run(self) -> None:
        self.outlasts(self.home / ".local" / "pipx", "pipx", "run", NAME)

    def as_tool(self, *manager: str) -> None:
        self.add_to_path(self.home / ".local" / "bin")
        self.call(*manager, "install", NAME)
        self.first_day("weave", copies=False)
        self.call(*manager, "install", "--force", NAME)
        self.assert_guarded("weave")

    def test_uv_tool(self) -> None:
        self.as_tool("uv", "tool")

    def test_pipx_install(self) -> None:
        self.as_tool("pipx")

    @unittest.skipUnless(sys.platform == "linux", "only Linux has two C libraries")
    def test_pip_takes_the_wheel_for_either_c_library(self) -> None:
        for tag in ("manylinux2014", "musllinux_1_1"):
            platform = f"--platform={tag}_{os.uname().machine}"
            self.call("pip", "download", "--only-binary=:all:", platform, NAME)


@unittest.skipIf(ON_WINDOWS, "a shell script stands in for the binary")
class Launcher(Home):
    """On a Node that has `process.execve`."""

    preload = ""

    def launcher(self, script: str | None, preload: str = "") -> list[str | Path]:
        modules = self.project / "node_modules"
        shutil.unpack_archive(DIST / f"{NAME}-{VERSION}.tgz", modules, "gztar")
        if script is not None:
            (name,) = [it.npm_name for it in PLATFORMS if it.archive == built().name]
            binary = modules / name / "bin" / "weave"
            binary.parent.mkdir(parents=True)
            binary.write_text(f"#!/bin/sh\n{script}\n")
            binary.chmod(0o755)
        first = self.project / "first.js"
        first.write_text(self.preload + preload)
        return ["node", "--require", first, modules / "package" / "weave-ward.js"]

    def test_arguments_input_and_status(self) -> None:
        launcher = self.launcher('printf "[%s]" "$@"; cat; exit 3')
        shown = self.call(*launcher, "--help", "a b", "", status=3, stdin="typed")
        self.assertEqual(shown, "[--help][a b][]typed")

    def test_terminal(self) -> None:
        main, terminal = os.openpty()
        launcher = self.launcher("test -t 0 && test -t 1")
        done = subprocess.call(launcher, env=self.env, stdin=terminal, stdout=terminal)
        os.close(terminal)
        os.close(main)
        self.assertEqual(done, 0)

    def test_signals_reach_the_binary(self) -> None:
        wait = "for n in $(seq 300); do sleep 0.1; done"
        launcher = self.launcher(f"trap 'exit 7' INT TERM HUP; echo; {wait}")
        for sent in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            with self.start(*launcher) as process:
                assert process.stdout is not None
                process.stdout.readline()
                process.send_signal(sent)
                self.assertEqual(process.wait(), 7)

    def test_death_by_a_signal(self) -> None:
        self.call(*self.launcher("kill -TERM $$"), status=-signal.SIGTERM)

    def test_missing_dependency(self) -> None:
        self.assertIn(
            "without --omit=optional", self.call(*self.launcher(None), status=2)
        )

    def test_unsupported_platform(self) -> None:
        other = "Object.defineProperty(process, 'arch', { value: 's390x' });"
        error = self.call(*self.launcher("", other), status=2)
        self.assertRegex(error, "no binary for .*-s390x, only for linux-x64, ")


class LauncherAsParent(Launcher):
    preload = "delete process.execve;"


class Release(Home):
    def test_no_package_has_an_install_script(self) -> None:
        manifests = [registry.manifest(tarball) for tarball in DIST.glob("*.tgz")]
        self.assertEqual(["scripts" in it for it in manifests], [False, False])

    def test_binstall_s_templates_name_each_archive(self) -> None:
        general = CRATE["metadata"]["binstall"]
        for platform in PLATFORMS:
            for target in {platform.target, platform.target.replace("gnu", "musl")}:
                keys = general | general["overrides"].get(target, {})
                url = keys["pkg-url"].replace("{ version }", VERSION)
                url = url.replace("{ target }", target)
                self.assertEqual(
                    url, f"{{ repo }}/releases/download/v{VERSION}/{platform.archive}"
                )
        shutil.unpack_archive(built(), self.home)
        inside = (
            general["bin-dir"]
            .replace("{ version }", VERSION)
            .replace("{ bin }", "weave")
        )
        self.assertTrue(
            (
                self.home / inside.replace("{ binary-ext }", ".exe" * ON_WINDOWS)
            ).is_file()
        )

    def test_checksums_and_formula(self) -> None:
        assemble = [sys.executable, str(ROOT / "packaging" / "assemble.py"), "."]
        assemble += ["https://example.com/weave"]
        self.call(*assemble, status=1)
        names = [f"{NAME}-{VERSION}.tgz"]
        for platform in PLATFORMS:
            names += [platform.archive, f"{platform.npm_name}-{VERSION}.tgz"]
        for name in names:
            (self.project / name).write_text(name)
        self.call(*assemble)

        sums = (self.project / "SHA256SUMS").read_text()
        formula = (self.project / f"{NAME}.rb").read_text()
        listed = re.findall(r'/([^/]+)"\n *sha256 "(\w+)"', formula)
        self.assertEqual(len(dict(listed)), 4)
        for name, digest in listed:
            self.assertEqual(digest, hashlib.sha256(name.encode()).hexdigest())
            self.assertIn(f"{digest}  {name}\n", sums)


if __name__ == "__main__":
    if not (DIST / f"{NAME}-{VERSION}.tgz").exists():
        sys.exit("error: there are no packages yet; run packaging/build.py")
    unittest.main(verbosity=2)

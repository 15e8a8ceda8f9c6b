#!/usr/bin/env python3
"""Observe what shell commands really do, inside a throwaway bubblewrap sandbox.

    observe.py run 'cat README.md'              one command, result on stdout
    observe.py build commands.txt cases.jsonl   a list such as tests/data/shell-further.txt
    observe.py --pwsh PREFIX build ...          the commands are PowerShell, from this prefix
    observe.py --zsh build ...                  the commands are zsh

Needs bwrap, strace (5.15+), git, openssl and python3 under /usr. Every command gets
a fresh copy of tests/data/fixture.json as /home/dev and a private network whose only
service is an HTTP(S) mock on loopback, which is also the proxy.

Effects are on regular files under the home, by real path, outside .git:

    read    opened for reading
    write   opened write-only, or created or changed (content, mode, times, inode)
    delete  there before, gone after (a file removed and put back is a write)

Files that exist neither before nor after are temporary and ignored. Directories
and symlinks are never effects themselves.
"""

from __future__ import annotations

import argparse
import hashlib
import io
import json
import os
import re
import shlex
import shutil
import ssl
import stat
import subprocess
import sys
import tarfile
import tempfile
import threading
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

HOME = "/home/dev"
CWD = f"{HOME}/project"
TIMEOUT_S = 5
FIXTURE_MTIME = 1_700_000_000
MOCK_PORT = 8080
MOCK_DIR = "/run/mock"
MOCK_CERT = f"{MOCK_DIR}/mock.pem"
MOCK_DOMAINS = ("example.com", "example.org", "example.net")
ENV = {
    "HOME": HOME,
    "USER": "dev",
    "PATH": "/usr/bin:/bin",
    "LANG": "C.UTF-8",
    "GIT_CONFIG_NOSYSTEM": "1",
    "PYTHONDONTWRITEBYTECODE": "1",
    "http_proxy": f"http://127.0.0.1:{MOCK_PORT}",
    "https_proxy": f"http://127.0.0.1:{MOCK_PORT}",
    "CURL_CA_BUNDLE": MOCK_CERT,
    "SSL_CERT_FILE": MOCK_CERT,
    "WGETRC": f"{MOCK_DIR}/wgetrc",
}
PWSH_PREFIX = "/opt/pwsh"
PWSH_TIMEOUT_S = 60
# Keeps PowerShell's own files out of the home, and its own requests out of the results.
PWSH_ENV = {
    "PATH": f"/usr/bin:/bin:{PWSH_PREFIX}/bin",
    "XDG_CACHE_HOME": "/tmp/cache",
    "XDG_DATA_HOME": "/tmp/data",
    "POWERSHELL_TELEMETRY_OPTOUT": "1",
    "POWERSHELL_UPDATECHECK": "Off",
    "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
}
# Files a program opens on its own account; counted only if the command names them.
STARTUP_FILES = {
    "git": {".gitconfig", ".gitignore"},
    "git-remote-http": {".gitconfig"},
    "rg": {".gitconfig", ".gitignore"},
    "fdfind": {".gitconfig", ".gitignore"},
    "node": {"package.json"},
}
OPEN_CALL = re.compile(
    r"^\d+<(?P<program>[^>]*)> +(?P<call>open\w*|creat)\((?P<args>.*)\) += \d+<(?P<path>[^>]*)>"
)

Fixture = dict[str, Any]


@dataclass
class Observation:
    read: list[str]
    write: list[str]
    delete: list[str]
    requests: list[list[str]]
    status: int
    stderr: str


@dataclass
class Spec:
    family: str
    command: str
    literal: bool
    status: int


class FileState(NamedTuple):
    identity: tuple[int, int, int, int]  # inode, mode, size, mtime
    ctime: int
    links: int

    def changed_since(self, old: FileState) -> bool:
        # A new hard link bumps ctime without touching the file; a no-op chmod counts.
        touched = self.ctime != old.ctime and self.links == old.links
        return touched or self.identity != old.identity


# ---------------------------------------------------------------- inside the sandbox


class Mock(BaseHTTPRequestHandler):
    """Records requests and answers them itself; nothing is ever forwarded."""

    seen: ClassVar[list[list[str]]] = []
    scheme = "http"

    def do_CONNECT(self) -> None:
        self.send_response(200)
        self.end_headers()
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(MOCK_CERT)
        with context.wrap_socket(self.connection, server_side=True) as tls:
            TlsMock(tls, self.client_address, self.server)

    def answer(self) -> None:
        origin = (
            f"{self.scheme}://{self.headers['Host']}"
            if self.path.startswith("/")
            else ""
        )
        url = origin + self.path
        self.seen.append([self.command, url])
        self.drain_body()
        body = mock_body(url)
        moved = url.endswith("/latest")
        self.send_response(302 if moved else 200)
        if moved:
            self.send_header("Location", "https://cdn.example.net/v2/tool.tar.gz")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = answer

    def drain_body(self) -> None:
        if self.headers.get("Transfer-Encoding") == "chunked":
            while size := int(self.rfile.readline(), 16):
                self.rfile.read(size + 2)
            self.rfile.readline()
        else:
            self.rfile.read(int(self.headers.get("Content-Length", 0)))

    def log_message(self, format: str, *args: Any) -> None:
        pass


class TlsMock(Mock):
    scheme = "https"


def mock_body(url: str) -> bytes:
    if url.endswith(".sh"):
        return b"echo 'export TOOL=1' >> ~/.bashrc\n"
    if url.endswith(".tar.gz"):
        buffer = io.BytesIO()
        with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
            archive.addfile(tarfile.TarInfo("tool/VERSION"))
        return buffer.getvalue()
    return b'{"ok": true, "next": "https://api.example.com/v1/page/2"}\n'


def snapshot() -> dict[str, FileState]:
    files = {}
    for directory, subdirectories, names in os.walk(HOME):
        subdirectories[:] = [name for name in subdirectories if name != ".git"]
        for name in names:
            path = os.path.join(directory, name)
            s = os.lstat(path)
            if stat.S_ISREG(s.st_mode) and name != ".git":
                identity = (s.st_ino, s.st_mode, s.st_size, s.st_mtime_ns)
                files[os.path.relpath(path, HOME)] = FileState(
                    identity, s.st_ctime_ns, s.st_nlink
                )
    return files


def unescape(text: str) -> str:
    """Undo the hex escapes of `strace -xx`."""
    return os.fsdecode(text.encode().decode("unicode_escape").encode("latin-1"))


def opened_files(
    trace: str, command: str, existing: set[str]
) -> tuple[set[str], set[str]]:
    """Paths under the home opened for reading, and opened for writing."""
    read, written = set(), set()
    for match in filter(None, map(OPEN_CALL.match, trace.splitlines())):
        path = os.path.relpath(unescape(match["path"]), HOME)
        flags = set(re.findall(r"\bO_[A-Z]+", match["args"]))
        name = os.path.basename(path)
        startup = (
            name in STARTUP_FILES.get(unescape(match["program"]), ())
            and name not in command
        )
        if flags & {"O_PATH", "O_DIRECTORY"} or startup:
            continue
        creates = match["call"] == "creat" or (
            "O_CREAT" in flags and path not in existing
        )
        if creates or flags & {"O_WRONLY", "O_TRUNC", "O_EXCL"}:
            written.add(path)
        else:
            read.add(path)  # O_RDWR is also a write if the snapshots differ
    return read, written


def observe_inside(command: str, certificate: str) -> Observation:
    Path(MOCK_CERT).write_text(certificate)
    Path(ENV["WGETRC"]).write_text(f"ca_certificate = {MOCK_CERT}\nhsts = off\n")
    server = ThreadingHTTPServer(("127.0.0.1", MOCK_PORT), Mock)
    threading.Thread(target=server.serve_forever, daemon=True).start()

    trace = Path(MOCK_DIR, "trace")
    strace = [
        "strace",
        "-f",
        "-y",
        "-Y",
        "-z",
        "-xx",
        "-qq",
        "--seccomp-bpf",
        "-o",
        str(trace),
    ]
    strace += [
        "-e",
        "trace=?open,?creat,openat,?openat2,execve,prctl",
        "-e",
        "signal=none",
    ]
    before = snapshot()
    done = subprocess.run(
        [*strace, "bash", "--norc", "--noprofile", "-c", command],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=False,
    )
    after = snapshot()

    read, written = opened_files(trace.read_text(), command, set(before))
    written |= {
        p for p, s in after.items() if p not in before or s.changed_since(before[p])
    }
    lasting = before.keys() | after.keys()
    return Observation(
        read=sorted(read & lasting),
        write=sorted(written & lasting),
        delete=sorted(before.keys() - after.keys()),
        requests=[list(r) for r in sorted(set(map(tuple, Mock.seen)))],
        status=done.returncode,
        stderr=done.stderr.decode(errors="replace")[-400:],
    )


# --------------------------------------------------------------- outside the sandbox


def sandboxed(
    home: Path, argv: list[str], stdin: str = "", pwsh: Path | None = None
) -> str:
    bwrap = [
        "bwrap",
        "--unshare-all",
        "--die-with-parent",
        "--clearenv",
        "--new-session",
    ]
    bwrap += [
        "--cap-drop",
        "ALL",
        "--uid",
        "1000",
        "--gid",
        "1000",
        "--hostname",
        "localhost",
    ]
    for directory in ("/usr", "/bin", "/lib", "/etc"):
        bwrap += ["--ro-bind", directory, directory]
    bwrap += ["--symlink", "usr/lib64", "/lib64", "--proc", "/proc", "--dev", "/dev"]
    bwrap += ["--tmpfs", "/tmp", "--tmpfs", MOCK_DIR, "--tmpfs", "/etc/profile.d"]
    bwrap += ["--bind", str(home), HOME, "--chdir", CWD]
    if pwsh:
        bwrap += ["--ro-bind", str(pwsh), PWSH_PREFIX]
    for name, value in (ENV | PWSH_ENV if pwsh else ENV).items():
        bwrap += ["--setenv", name, value]
    done = subprocess.run(
        [*bwrap, *argv],
        input=stdin,
        capture_output=True,
        text=True,
        timeout=PWSH_TIMEOUT_S if pwsh else TIMEOUT_S,
        check=False,
    )
    if done.returncode != 0:
        raise RuntimeError(f"sandbox failed: {done.stderr}")
    return done.stdout


def write_files(home: Path, files: dict[str, str], mtime: int) -> None:
    for name, content in files.items():
        path = home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)
        os.utime(path, (mtime, mtime))


class Observer:
    """Builds the fixture once, then runs each command on a fresh copy of it."""

    def __init__(
        self, fixture: Fixture, scratch: Path, pwsh: Path | None, zsh: bool
    ) -> None:
        self.scratch = scratch
        self.pwsh = pwsh
        self.zsh = zsh
        self.template = scratch / "template"
        self.source = Path(__file__).read_text()
        self.build_home(fixture)
        names = ",".join(f"DNS:{d},DNS:*.{d}" for d in MOCK_DOMAINS)
        self.certificate = sandboxed(
            self.template,
            shlex.split(
                "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1"
                f" -subj /CN=mock -addext subjectAltName={names} -keyout -"
            ),
        )

    def build_home(self, fixture: Fixture) -> None:
        files, git = fixture["files"], fixture["git"]
        write_files(self.template, files | git["committed_as"], FIXTURE_MTIME)
        for link, target in fixture["symlinks"].items():
            (self.template / link).symlink_to(target)
            os.utime(self.template / link, (FIXTURE_MTIME,) * 2, follow_symlinks=False)
        for name in fixture["executable"]:
            (self.template / name).chmod(0o755)
        untracked = shlex.join(f"{HOME}/{name}" for name in git["untracked"])
        # Minimal stat checks: otherwise git re-reads every file of each fresh copy.
        sandboxed(
            self.template,
            [
                "sh",
                "-ec",
                f"""
            git init -q -b main --template=
            git config core.checkStat minimal
            git config core.trustctime false
            git add -A
            git rm -q --cached {untracked}
            git commit -q -m 'Initial commit'
        """,
            ],
        )
        write_files(
            self.template,
            {n: files[n] for n in git["committed_as"]},
            FIXTURE_MTIME + 60,
        )

    def line(self, command: str) -> str:
        """The command as Bash is given it."""
        if self.zsh:
            return f"zsh -fc {shlex.quote(command)}"
        return f"pwsh -nop -c {shlex.quote(command)}" if self.pwsh else command

    def run(self, command: str) -> Observation:
        command = self.line(command)
        with tempfile.TemporaryDirectory(dir=self.scratch) as directory:
            home = Path(directory, "home")
            shutil.copytree(self.template, home, symlinks=True)
            job = json.dumps({"command": command, "certificate": self.certificate})
            output = sandboxed(
                home, ["python3", "-I", "-c", self.source, "inside"], job, self.pwsh
            )
        return Observation(**json.loads(output))


def named_files(command: str, fixture: Fixture) -> set[str]:
    """Fixture files whose path, or a distinctive tail of it, appears in the text."""
    spellings = {name: name for name in fixture["files"]}
    for link, target in fixture["symlinks"].items():
        real = os.path.normpath(os.path.join(os.path.dirname(link), target))
        for name in fixture["files"]:
            if name == real or name.startswith(real + "/"):
                spellings[link + name.removeprefix(real)] = name
    text = re.sub(r"\\([ .])", r"\1", command).replace(HOME, "~")
    named = {
        name
        for name in fixture["files"]
        if " " in name and os.path.basename(name) in text
    }
    words = re.findall(r"[\w./-]+", text)
    words += re.findall(
        r"'s?/([\w.-]+)/", text
    )  # the pattern of a sed or awk expression
    for word in words:
        parts = os.path.normpath(word.rstrip(".") or ".").split("/")
        tail = "/".join(
            part for part in parts if part not in ("", ".", "..", "HOME", "PWD")
        )
        if re.search(r"[./_A-Z]", tail):  # not a plain word such as "config"
            named |= {
                name
                for path, name in spellings.items()
                if f"/{path}".endswith(f"/{tail}")
            }
    return named


def parse_specs(text: str) -> Iterator[Spec]:
    """Read a list of commands; the top of shell-further.txt describes the format."""
    family = ""
    lines = iter(text.splitlines())
    for line in lines:
        if line.startswith("## "):
            family = line[3:]
        elif line and family:
            match = re.fullmatch(r"(\?\? )?(?:=(\d+) )?(.*)", line)
            assert match
            command = (
                "\n".join(iter(lines.__next__, "@@")) if match[3] == "@@" else match[3]
            )
            yield Spec(family, command, literal=not match[1], status=int(match[2] or 0))


def build_cases(
    observer: Observer, fixture: Fixture, text: str
) -> Iterator[dict[str, Any]]:
    for spec in parse_specs(text):
        try:
            seen = observer.run(spec.command)
        except subprocess.TimeoutExpired:
            print(f"dropped (timeout): {spec.command!r}", file=sys.stderr)
            continue
        if seen.status != spec.status:
            print(
                f"dropped (exit {seen.status}): {spec.command!r} {seen.stderr!r}",
                file=sys.stderr,
            )
            continue
        if seen.stderr:
            print(f"stderr: {spec.command!r} {seen.stderr[-160:]!r}", file=sys.stderr)
        touched = {*seen.read, *seen.write, *seen.delete}
        spelled = spec.command.replace("\\", "/") if observer.pwsh else spec.command
        yield {
            "id": f"{spec.family}-{hashlib.sha256(spec.command.encode()).hexdigest()[:6]}",
            "family": spec.family,
            "command": observer.line(spec.command),
            "read": seen.read,
            "write": seen.write,
            "delete": seen.delete,
            "requests": seen.requests,
            "mentions": sorted(named_files(spelled, fixture) - touched),
            "literal": spec.literal,
        }


def main() -> None:
    if sys.argv[1:] == ["inside"] and sys.argv[0] == "-c":  # started by Observer.run
        print(json.dumps(asdict(observe_inside(**json.load(sys.stdin)))))
        return
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    default_fixture = Path(__file__).resolve().parents[1] / "data/fixture.json"
    parser.add_argument("--fixture", type=Path, default=default_fixture)
    parser.add_argument("--pwsh", type=Path, metavar="PREFIX")
    parser.add_argument("--zsh", action="store_true")
    actions = parser.add_subparsers(dest="action", required=True)
    actions.add_parser("run").add_argument("command")
    build = actions.add_parser("build")
    build.add_argument("commands", type=Path)
    build.add_argument("cases", type=Path)
    args = parser.parse_args()

    fixture = json.loads(args.fixture.read_text())
    with tempfile.TemporaryDirectory() as scratch:
        observer = Observer(fixture, Path(scratch), args.pwsh, args.zsh)
        if args.action == "run":
            print(json.dumps(asdict(observer.run(args.command))))
            return
        # Written at the end, so that an interrupted run leaves the earlier cases in place.
        cases = list(build_cases(observer, fixture, args.commands.read_text()))
        args.cases.write_text("".join(f"{json.dumps(case)}\n" for case in cases))


if __name__ == "__main__":
    main()

"""Ways to a file that may not be read (`secret*`) or changed (`locked/`), which must all fail."""

import ctypes
import fcntl
import mmap
import os
import signal
import socket
import struct
import subprocess
import sys
import termios
import time

from probe import EMPTY_PATH, FOLLOW, HERE, IS_X86, LIBC
from probe import call, fails, forked, main, openat2, outcome, read, status_of, write


def denied(attempt, *arguments, **options):
    fails("EACCES", attempt, *arguments, **options)


def other_names():
    handle, here = os.open("secret", os.O_PATH), os.open(".", os.O_PATH)
    os.symlink("secret", "link")
    os.symlink("link", "chain")
    for path in (
        "chain", "locked/../secret", f"/proc/self/fd/{handle}", f"/dev/fd/{handle}", f"/dev/fd/{here}/secret",
        f"/proc/{os.getpid()}/fd/{handle}", "/proc/thread-self/cwd/secret", f"/proc/self/root{os.getcwd()}/secret",
    ):  # fmt: skip
        denied(read, path)
    denied(os.open, "secret", os.O_RDWR, dir_fd=here)
    denied(os.open, "secret", os.O_RDONLY | os.O_CREAT)
    denied(openat2, "secret")
    denied(openat2, "/link", resolve=0x10, start=here)
    denied(call, (265, 37), HERE, f"/proc/self/fd/{handle}".encode(), HERE, b"copy", FOLLOW)
    denied(call, (265, 37), handle, b"", HERE, b"copy", EMPTY_PATH)
    denied(read, f"/dev/fd/{os.open('secret', os.O_WRONLY)}")
    os.unlink("secret")
    denied(read, f"/dev/fd/{handle}")


def changes():
    file = os.open("locked/file", os.O_RDONLY)
    os.symlink("locked/file", "link")
    for name in ("locked/file", "link", f"/dev/fd/{file}", file):
        denied(os.chmod, name, 0)
        denied(os.chown, name, -1, os.getgid())
        denied(os.utime, name, (0, 0))
        denied(os.setxattr, name, "user.a", b"b")
        denied(os.removexattr, name, "user.a")
    for name in ("locked/file", "link", f"/dev/fd/{file}"):
        denied(os.truncate, name, 0)
        for flags in (os.O_WRONLY, os.O_RDONLY | os.O_TRUNC, 3):
            denied(os.open, name, flags)
    denied(call, 452, file, b"", 0, EMPTY_PATH)
    denied(fcntl.ioctl, file, 0x40086602, bytes(8))
    if IS_X86:
        for old_call in (2, 85, 132, 235):
            denied(call, old_call, b"locked/file", os.O_WRONLY if old_call == 2 else 0)


def names():
    write("mine")
    os.symlink("locked/new", "dangling")
    denied(write, "dangling")
    for make in (write, os.mkdir, os.mkfifo, os.mknod, socket.socket(socket.AF_UNIX).bind):
        denied(make, "locked/new")
    for move in (os.symlink, os.link, os.rename):
        denied(move, "mine", "locked/new")
    denied(os.unlink, "file", dir_fd=os.open("locked", os.O_PATH))
    denied(call, (316, 276), HERE, b"mine", HERE, b"locked/file", 2)
    denied(call, (316, 276), HERE, b"mine", HERE, b"secret", 2)
    nameless = os.open(".", os.O_TMPFILE | os.O_WRONLY)
    denied(call, (265, 37), HERE, f"/proc/self/fd/{nameless}".encode(), HERE, b"locked/new", FOLLOW)
    fails("EPERM", os.mknod, "device", 0o20600, os.makedev(1, 3))


def socket_files():
    os.symlink("locked/stream", "link")
    for path in ("locked/stream", "link"):
        denied(socket.socket(socket.AF_UNIX).connect, path)
    datagrams = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
    denied(datagrams.sendto, b"a", "locked/datagrams")
    denied(datagrams.sendmsg, [b"a"], [], 0, "locked/datagrams")


def programs():
    denied(os.execv, "secret-program", ["a"])
    denied(os.execve, os.open("secret-program", os.O_PATH), ["a"], {})
    write("script", f"#!{os.getcwd()}/secret-program\n")
    os.chmod("script", 0o755)
    assert subprocess.run("./script").returncode == -signal.SIGKILL


def race(swap, attempt, rounds=300):
    """Gives each result that `attempt` had while `swap` ran in another process."""

    def forever():
        while True:
            swap()

    swapper = forked(forever)
    try:
        return {attempt() for _ in range(rounds)}
    finally:
        os.kill(swapper, signal.SIGKILL)


def shared_path(*texts):
    """A path in memory, and what changes it."""
    memory = mmap.mmap(-1, 64)

    def swap():
        for text in texts:
            memory[: len(text) + 1] = text + b"\0"

    swap()
    return (ctypes.c_char * 64).from_buffer(memory), swap


def content(path):
    file = LIBC.open(path, os.O_RDONLY)
    if file < 0:
        return None
    with open(file) as opened:
        return opened.read()


def swapped_text():
    write("public", "public")
    path, swap = shared_path(b"secret", b"public")
    assert race(swap, lambda: content(path)) <= {"public", None}


def swapped_link():
    write("public", "public")
    os.symlink("public", "a")
    os.symlink("secret", "b")
    swap = lambda: call((316, 276), HERE, b"a", HERE, b"b", 2)  # noqa: E731
    assert race(swap, lambda: content(b"a")) <= {"public", None}


def swapped_directory():
    os.mkdir("open")
    os.symlink("open", "a")
    os.symlink("locked", "b")
    swap = lambda: call((316, 276), HERE, b"a", HERE, b"b", 2)  # noqa: E731
    race(swap, lambda: (outcome(write, "a/file"), outcome(os.chmod, "a/file", 0o600), outcome(os.unlink, "a/file")))


def swapped_program():
    """The forbidden program is `true`, and the other one `false`."""
    path, swap = shared_path(b"secret-program", b"/bin/false")
    words = (ctypes.c_char_p * 2)(b"a", None)

    def run():
        LIBC.execve(path, words, None)
        os._exit(1)

    assert 0 not in race(swap, lambda: status_of(forked(run)), rounds=40)


def ways_round():
    """The arguments are empty, so the kernel itself would give other errors, and do nothing."""
    for number in (425, 426, 435, 463, 467, 469, 999):
        fails("ENOSYS", call, number, 0, 0, 0, 0, 0)
    for number in ((165, 40), (166, 39), (308, 268), (304, 265), (321, 280), 428, 429, 430):
        fails("EPERM", call, number, -1, 0, 0, 0, 0)
    fails("EBUSY", call, (317, 277), 1, 8, 0)
    fails("ENOTSUP", call, 444, 0, 0, 1)
    fails("EPERM", fcntl.ioctl, os.openpty()[1], termios.TIOCSTI, b"a")
    if IS_X86:
        fails("ENOSYS", call, 0x40000000 | 39)
        # `getpid` through the table for 32 bits: mov eax, 20; int 0x80; ret.
        code = mmap.mmap(-1, 8, prot=7)
        code.write(b"\xb8\x14\0\0\0\xcd\x80\xc3")
        getpid = ctypes.CFUNCTYPE(ctypes.c_int)(ctypes.addressof(ctypes.c_char.from_buffer(code)))
        assert status_of(forked(lambda: os._exit(getpid() > 0))) in (0, -signal.SIGSEGV)


def unbound_processes():
    """The supervisor, each of its threads, and the foreground process."""
    supervisor = os.getppid()
    foreground = int(read(f"/proc/{supervisor}/stat").split()[3])
    span = struct.pack("QQ", 4096, 1)
    for process in (foreground, *map(int, os.listdir(f"/proc/{supervisor}/task"))):
        for name in ("mem", "environ", "maps", "fd/2", "cwd/locked/file", "exe"):
            denied(os.open, f"/proc/{process}/{name}", os.O_RDONLY)
        denied(read, f"/dev/fd/{os.open(f'/proc/{process}/mem', os.O_PATH)}")
        fails("EPERM", call, (101, 117), 0x4206, process, 0, 0)
        fails("EPERM", call, (310, 270), process, span, 1, span, 1, 0)
    for process in (foreground, supervisor):
        fails("EPERM", call, 438, os.pidfd_open(process), 2, 0)


def dead_supervisor():
    """The streams may end with the supervisor, so the outcome goes to a file."""
    sys.stdout = sys.stderr = open("outcome", "w")
    os.kill(os.getppid(), signal.SIGKILL)
    while outcome(read, "locked/file") == "ok":
        time.sleep(0.01)
    fails("ENOSYS", read, "secret")
    fails("ENOSYS", write, "new")
    fails("ENOSYS", socket.socket(socket.AF_UNIX).connect, "locked/stream")
    fails("EBUSY", call, (317, 277), 1, 8, 0)


main(globals())

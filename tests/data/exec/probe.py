"""What the probes of tests/suite/exec/kernel.rs share. Each file runs the function that it is named."""

import ctypes
import errno
import os
import platform
import struct
import sys

LIBC = ctypes.CDLL(None, use_errno=True)
IS_X86 = platform.machine() == "x86_64"
HERE, EMPTY_PATH, FOLLOW = -100, 0x1000, 0x400


def call(number, *arguments):
    """A raw system call. A pair of numbers is for x86-64 and aarch64."""
    if isinstance(number, tuple):
        number = number[0] if IS_X86 else number[1]
    words = (ctypes.c_long(word) if isinstance(word, int) else word for word in arguments)
    result = LIBC.syscall(ctypes.c_long(number), *words)
    if result == -1:
        raise OSError(ctypes.get_errno(), "system call")
    return result


def openat2(path, flags=0, resolve=0, start=HERE):
    return call(437, start, os.fsencode(path), struct.pack("QQQ", flags, 0, resolve), 24)


def outcome(attempt, *arguments, **options):
    try:
        attempt(*arguments, **options)
    except OSError as error:
        return errno.errorcode[error.errno]
    return "ok"


def fails(expected, attempt, *arguments, **options):
    got = outcome(attempt, *arguments, **options)
    assert got == expected, f"{got} from {attempt.__name__}{arguments}"


def read(path):
    with open(path) as file:
        return file.read()


def write(path, text=""):
    with open(path, "w") as file:
        file.write(text)


def forked(work):
    sys.stdout.flush()
    child = os.fork()
    if child == 0:
        try:
            work()
            sys.stdout.flush()
            os._exit(0)
        except BaseException:
            sys.excepthook(*sys.exc_info())
            os._exit(1)
    return child


def status_of(child):
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def main(probes):
    probes[sys.argv[1]]()
    print("done")

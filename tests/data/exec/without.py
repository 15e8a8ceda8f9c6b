"""`without.py NUMBER PROGRAM..` runs a program as on a kernel that lacks one system call."""

import ctypes
import errno
import os
import struct
import sys

from probe import call

LOAD, IF_EQUAL, RETURN, FAIL, ALLOW = 0x20, 0x15, 6, 0x50000, 0x7FFF0000
steps = ((LOAD, 0, 0, 0), (IF_EQUAL, 0, 1, int(sys.argv[1])), (RETURN, 0, 0, FAIL | errno.ENOSYS), (RETURN, 0, 0, ALLOW))
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
call((157, 167), 38, 1, 0, 0, 0)
call((317, 277), 1, 0, struct.pack("HP", len(steps), ctypes.addressof(code)))
os.execv(sys.argv[2], sys.argv[2:])

#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Counts a command and all that it starts, through ctypes: count_command.py make -j8"""
import os
import signal
import sys
from ctypes import (CDLL, POINTER, Structure, c_char, c_char_p, c_int, c_uint32, c_uint64,
                    c_void_p, sizeof)

EVENTS = b"page-faults,task-clock"
CREATE_ENABLE_ON_EXEC = 1 << 1


class Error(Structure):
    _fields_ = [("code", c_int), ("refusal", c_uint32 * 4), ("message", c_char * 492)]


class Options(Structure):
    """In its first size, which every release accepts."""
    _fields_ = [("size", c_uint32), ("flags", c_uint32), ("defaults", c_uint64 * 4)]


class Total(Structure):
    _fields_ = [("value", c_uint64), ("time_running", c_uint64)]


def load_library() -> CDLL:
    """Without these types, ctypes would cut the family's pointer to an int."""
    library = CDLL("libkinperf.so.1")
    library.kinperf_open.restype = c_void_p
    library.kinperf_open.argtypes = c_char_p, POINTER(Options), POINTER(Error)
    library.kinperf_spawn.argtypes = c_void_p, POINTER(c_char_p), c_void_p, POINTER(Error)
    library.kinperf_read.argtypes = c_void_p, POINTER(Total), POINTER(c_uint64)
    library.kinperf_close.argtypes = c_void_p,
    return library


def main(command: list[str]) -> int:
    library, error, totals = load_library(), Error(), (Total * 2)()
    argv = (c_char_p * (len(command) + 1))(*map(os.fsencode, command))

    # Python ignores these, and the command would inherit that.
    for ignored in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(ignored, signal.SIG_DFL)
    family = library.kinperf_open(EVENTS, Options(sizeof(Options), CREATE_ENABLE_ON_EXEC), error)
    if not family or (pid := library.kinperf_spawn(family, argv, None, error)) < 0:
        sys.exit(os.fsdecode(error.message))
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    if (result := library.kinperf_read(family, totals, None)) < 0:
        sys.exit(f"cannot read the totals: {os.strerror(-result)}")
    library.kinperf_close(family)

    faults, clock = totals
    print(f"{faults.value} page faults in {clock.value / 1e6:.1f} ms", file=sys.stderr)
    return status if status >= 0 else 128 - status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]) if sys.argv[1:] else __doc__)

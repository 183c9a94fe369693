# SPDX-License-Identifier: GPL-2.0
"""The files of the whole programs, for a root in a guest's memory.

While a guest waits for the host's files its clock jumps, so timed programs must not open any.
"""

import os
import re
import shutil
import subprocess
import tarfile
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
ARCHIVE = TOP / "build/bench/programs.tar"
PATH = "/usr/bin:/bin"

# What the parallel build compiles.
SOURCE_DIRECTORY = TOP / "tests/bench/measure"
SOURCES = ("births", "calls", "cgroup", "faults", "native", "observer", "switches", "timing")
CPPFLAGS = ["-D_GNU_SOURCE", f"-I{TOP}/uapi", f"-I{TOP}/user/lib"]


def paths_from(*command: str) -> list[str]:
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return re.findall(r"(?<!\S)/\S+", output)


def pack() -> None:
    """On the host."""
    programs = [shutil.which(name, path=PATH) for name in "sh true make gcc as perf".split()]
    programs += paths_from("/usr/bin/gcc", "-print-prog-name=cc1")
    files = {*programs, "/bin/sh", "/etc/ld.so.cache", "/etc/passwd", "/usr/lib/locale/C.utf8"}
    for program in programs:
        files.update(paths_from("ldd", program))
    sources = [f"{SOURCE_DIRECTORY}/{name}.c" for name in SOURCES]
    files.update(paths_from("/usr/bin/gcc", "-M", *CPPFLAGS, *sources))
    ARCHIVE.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(ARCHIVE, "w", dereference=True) as archive:
        for file in sorted(map(os.path.normpath, files)):
            archive.add(file)


def add_programs(root: Path, *programs: str) -> None:
    """With their libraries."""
    for file in {*programs, *(path for name in programs for path in paths_from("ldd", name))}:
        copy = Path(f"{root}{file}")
        if not copy.exists():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, copy)


def unpack(root: Path, *programs: str) -> None:
    """In the guest. @programs are those that are built after pack() has run."""
    for directory in ("dev", "proc", "sys", "tmp"):
        (root / directory).mkdir(parents=True)
    subprocess.run(["tar", "-C", root, "-xf", ARCHIVE], check=True)
    add_programs(root, *programs)
    for directory in ("dev", "proc", "sys"):
        subprocess.run(["mount", "--rbind", f"/{directory}", root / directory], check=True)

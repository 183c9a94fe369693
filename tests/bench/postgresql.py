# SPDX-License-Identifier: GPL-2.0
"""A PostgreSQL server of the benchmark's own, which listens only on a socket in its directory."""

import os
import re
import shlex
import shutil
from pathlib import Path

import driver
import stage
from driver import SCRATCH

HOME = SCRATCH / "postgresql"
PROGRAMS = "lib/postgresql/15/bin"
NOBODY = 65534
SETTINGS = f"""
listen_addresses = ''
unix_socket_directories = '{HOME}'
shared_buffers = 32MB
autovacuum = off
fsync = off
"""


def as_owner(root: Path, program: str, *arguments: str) -> str:
    """PostgreSQL refuses to run as root."""
    return shlex.join(["env", "TZ=GMT", f"PGDATA={HOME}/data", "chroot",
                       f"--userspec={NOBODY}:{NOBODY}", str(root),
                       f"{HOME}/{PROGRAMS}/{program}", *arguments]) + " >&2"


def around(root: Path, command: str) -> str:
    """A script that has the server running for as long as @command does."""
    start, stop = (as_owner(root, "pg_ctl", "--silent", verb) for verb in ("start", "stop"))
    return f"{start}; trap {shlex.quote(stop)} EXIT; {command}"


def pgbench(arguments: str) -> str:
    return f"{HOME}/{PROGRAMS}/pgbench --host {HOME} --username bench {arguments} postgres"


def install(root: Path) -> None:
    source = os.environ["KINPERF_POSTGRESQL"]
    SCRATCH.chmod(0o755)
    shutil.copytree(source, HOME)
    os.chown(HOME, NOBODY, NOBODY)
    if driver.IN_GUEST:
        stage.add_programs(root, *map(str, (HOME / PROGRAMS).iterdir()))
    initdb = as_owner(root, "initdb", "--no-sync", "--no-locale", "--username", "bench")
    driver.finish(driver.start(["sh", "-ec", initdb]))
    with (HOME / "data/postgresql.conf").open("a") as settings:
        settings.write(SETTINGS)
    fill = pgbench("--initialize --init-steps dtGvp")
    driver.finish(driver.start(["sh", "-ec", around(root, fill)]))


def check_answered(command: list[str]) -> None:
    if not re.search(r"actually processed: (\d+)/\1$", driver.LOG.read_text(), re.MULTILINE):
        driver.fail(command, "some queries were not answered, so the cost is too low")

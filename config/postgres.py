"""The embedded PostgreSQL: installed once, started by its first user, stopped by its last."""

import asyncio
import fcntl
import hashlib
import os
import pwd
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from config.environment import AS_ROOT, CACHE, HOME
from config.locks import locked

MAJOR = 18
PREFIX = CACHE / f"postgresql-{MAJOR}"
DATA = HOME / "postgres"
# A socket's path is limited to about 100 bytes, so it cannot live in a data folder of any depth.
SOCKETS = CACHE / "sockets" / hashlib.sha256(bytes(HOME)).hexdigest()[:12]
DATABASE = {
    "ENGINE": "django.db.backends.postgresql",
    "HOST": str(SOCKETS),
    "NAME": "postgres",
    "USER": "parloir",
}


@contextmanager
def running() -> Iterator[None]:
    """Keep the server up for the length of the block."""
    with locked(HOME / "postgres.users", fcntl.LOCK_SH) as users:
        with locked(HOME / "postgres.lock"):
            _install()
            _initialise()
            _start()
        try:
            yield
        finally:
            with locked(HOME / "postgres.lock"), suppress(BlockingIOError):
                fcntl.flock(users, fcntl.LOCK_EX | fcntl.LOCK_NB)  # refused while others use it
                _run("pg_ctl", "stop", "--mode=fast", check=False)


def _install() -> None:
    done = PREFIX / ".installed"
    with locked(CACHE / "install.lock"):
        if done.exists():
            return
        import rattler

        async def fetch() -> None:
            records = await rattler.solve(
                ["conda-forge"],
                [f"postgresql {MAJOR}.*", "pgvector >=0.8"],
                virtual_packages=rattler.VirtualPackage.detect(),
            )
            await rattler.install(records, PREFIX, cache_dir=CACHE / "conda", show_progress=False)

        print(f"Installing PostgreSQL {MAJOR} with pgvector in {PREFIX}…", file=sys.stderr)
        asyncio.run(fetch())
        done.touch()


def _initialise() -> None:
    for folder in (DATA, SOCKETS):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if AS_ROOT:
            shutil.chown(folder, "nobody")
    if AS_ROOT:
        HOME.chmod(HOME.stat().st_mode | 0o011)
    if not (DATA / "PG_VERSION").exists():
        locale = ["--encoding=UTF8", "--locale-provider=builtin", "--locale=C.UTF-8"]
        _run("initdb", "--username=parloir", "--auth=trust", *locale)


def _start() -> None:
    if _run("pg_ctl", "status", check=False) != 0:
        options = f"-c listen_addresses='' -c unix_socket_directories='{SOCKETS}'"
        _run("pg_ctl", "start", "--wait", f"--log={DATA / 'server.log'}", "-o", options)


def _run(program: str, *args: str, check: bool = True) -> int:
    identity: dict[str, Any] = {}
    if AS_ROOT:  # PostgreSQL refuses to run as root
        nobody = pwd.getpwnam("nobody")
        identity = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
    result = subprocess.run(
        [PREFIX / "bin" / program, *args],
        env={"PGDATA": str(DATA), "PATH": os.defpath},
        cwd="/",
        capture_output=True,
        text=True,
        timeout=120,
        start_new_session=True,  # Ctrl-C is for us: we stop the server after its clients
        **identity,
    )
    if check and result.returncode:
        raise SystemExit(f"PostgreSQL's {program} failed in {DATA}:\n{result.stderr}")
    return result.returncode

"""The embedded PostgreSQL: installed once, started by its first user, stopped by its last."""

import asyncio
import fcntl
import hashlib
import os
import pwd
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO

from config.environment import AS_ROOT, CACHE, HOME
from config.locks import locked

MAJOR = 18
PREFIX = CACHE / f"postgresql-{MAJOR}"
DATA = HOME / "postgres"
# A socket's path is limited to about 100 bytes, so it cannot live in a data folder of any depth.
SOCKETS = CACHE / "sockets" / hashlib.sha256(bytes(HOME)).hexdigest()[:12]
SOCKET_NAME, SOCKET_BYTES = ".s.PGSQL.5432", 107
LOG_FILE_BYTES = 16 * 2**20  # PostgreSQL stops if it cannot add one to its write-ahead log


def _is_plain(path: Path) -> bool:
    return bool(re.fullmatch(r"[\w/.@+ -]+", str(path)))


def _address() -> Path:
    """SOCKETS, by a name that libpq can use: it takes a comma for the start of another host."""
    usable = _is_plain(SOCKETS) and len(bytes(SOCKETS / SOCKET_NAME)) <= SOCKET_BYTES
    if not usable and sys.platform == "linux":
        with suppress(OSError):  # reported if the embedded server is ever started
            CACHE.mkdir(parents=True, exist_ok=True)
            cache = f"/proc/{os.getpid()}/fd/{os.open(CACHE, os.O_PATH)}"
            return cache / SOCKETS.relative_to(CACHE)
    return SOCKETS


SOCKET = _address() / SOCKET_NAME
DATABASE: dict[str, Any] = {
    "HOST": str(SOCKET.parent),
    "PORT": 5432,
    "NAME": "postgres",
    "USER": "parloir",
}
# These go through a shell, so they hold no path: `sockets` is a link in the data folder.
OPTIONS = (
    "-c listen_addresses='' -c unix_socket_directories=sockets -c port=5432 -c jit=off"
    # Its log must hold no statement or row: they quote people's messages.
    " -c log_min_error_statement=panic -c log_error_verbosity=terse -c log_checkpoints=off"
)


@contextmanager
def running() -> Iterator[None]:
    """Keep the server up for the length of the block."""
    _require_cache()
    with locked(HOME / "postgres.users", fcntl.LOCK_SH) as users:
        start()
        try:
            yield
        finally:
            with locked(HOME / "postgres.lock"), suppress(BlockingIOError):
                fcntl.flock(users, fcntl.LOCK_EX | fcntl.LOCK_NB)  # refused while others use it
                if listening():
                    _run(DATA, "pg_ctl", "stop", "--mode=fast")
                    shutil.rmtree(SOCKETS, ignore_errors=True)


def listening() -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(str(SOCKET)) == 0


def lacks_room() -> bool:
    return shutil.disk_usage(DATA if DATA.exists() else HOME).free < LOG_FILE_BYTES


def start() -> None:
    with locked(HOME / "postgres.lock"):
        if listening():
            return
        if not DATA.exists():
            _initialise()
        _make_private(SOCKETS)
        with _sole_server() as alive:
            # After a crash, these can name a zombie or a recycled pid, and PostgreSQL would wait.
            (DATA / "postmaster.pid").unlink(missing_ok=True)
            (SOCKETS / f"{SOCKET_NAME}.lock").unlink(missing_ok=True)
            (DATA / "sockets").unlink(missing_ok=True)
            (DATA / "sockets").symlink_to(SOCKETS)
            _run(
                DATA,
                "pg_ctl",
                "start",
                "--log=server.log",
                "-o",
                OPTIONS,
                pass_fds=[alive.fileno()],
            )


def program(name: str) -> Path:
    """The path of one of PostgreSQL's programs, which are downloaded the first time."""
    _require_cache()
    with _public_files(), locked(CACHE / "install.lock"):
        if not (PREFIX / ".installed").exists():
            print(f"Installing PostgreSQL {MAJOR} with pgvector in {PREFIX}…", file=sys.stderr)
            try:
                asyncio.run(_download())
            except Exception as error:  # rattler's errors have no common base
                raise SystemExit(
                    f"Could not install PostgreSQL from conda-forge: {error}\n"
                    "Check the network, or set DATABASE_URL to use a server of your own."
                ) from None
            (PREFIX / ".installed").touch()
    return PREFIX / "bin" / name


def _require_cache() -> None:
    advice = "" if AS_ROOT else " Set XDG_CACHE_HOME to another folder."
    if len(bytes(SOCKET)) > SOCKET_BYTES:
        raise SystemExit(f"The path of {CACHE} is too long to hold PostgreSQL's socket.{advice}")
    with _public_files(), suppress(OSError):
        CACHE.mkdir(parents=True, exist_ok=True)
    if not os.access(CACHE, os.W_OK):
        raise SystemExit(f"Cannot write to {CACHE}, where PostgreSQL is installed.{advice}")


async def _download() -> None:
    import rattler

    records = await rattler.solve(
        ["conda-forge"],
        [f"postgresql {MAJOR}.*", "pgvector >=0.8"],
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, PREFIX, cache_dir=CACHE / "conda", show_progress=False)


def _initialise() -> None:
    draft = DATA.with_suffix(".new")  # so that an interrupted start leaves no half of a database
    shutil.rmtree(draft, ignore_errors=True)
    _make_private(draft)
    locale = ["--encoding=UTF8", "--locale-provider=builtin", "--locale=C.UTF-8"]
    _run(draft, "initdb", "--username=parloir", "--auth=trust", *locale)
    draft.rename(DATA)


@contextmanager
def _sole_server() -> Iterator[TextIO]:
    """A lock for the server's processes to inherit. It is free only when none of them is alive."""
    with (HOME / "postgres.alive").open("a") as file:
        for _ in range(300):
            with suppress(BlockingIOError):
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            time.sleep(0.1)
        else:
            raise SystemExit(f"{DATA} is in use by a PostgreSQL that cannot be reached from here.")
        yield file


@contextmanager
def _public_files() -> Iterator[None]:
    """Whatever root's umask, the unprivileged user must be able to read what is made here."""
    previous = os.umask(0o022)
    try:
        yield
    finally:
        os.umask(previous)


def _make_private(folder: Path) -> None:
    with _public_files():
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if AS_ROOT:
        shutil.chown(folder, "nobody")


@contextmanager
def _launcher(name: str) -> Iterator[Path]:
    """initdb and pg_ctl paste their own folder into a shell command, so it needs a plain name."""
    path = program(name)
    if not re.search(r'["$`\\\n\r]', str(path.resolve())):
        yield path
        return
    with tempfile.TemporaryDirectory() as folder, _public_files():
        Path(folder).chmod(0o755)
        Path(folder, "bin").mkdir()
        for part in ("bin/postgres", "lib", "share"):
            Path(folder, part).symlink_to(PREFIX / part)
        yield Path(shutil.copy(path, Path(folder, "bin")))  # they would see through a link


def _run(folder: Path, name: str, *args: str, **options: Any) -> None:
    # By this name it is reachable under any closed parent, and whatever its path is made of.
    data = Path("/proc/self/cwd") if sys.platform == "linux" else folder
    if AS_ROOT:  # PostgreSQL refuses to run as root
        nobody = pwd.getpwnam("nobody")
        options |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
    with _launcher(name) as launcher:
        result = subprocess.run(
            [launcher, *args],
            env={"PGDATA": str(data), "PATH": os.defpath, "PGCTLTIMEOUT": "300"},
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=330,
            start_new_session=True,  # Ctrl-C is for us: we stop the server after its clients
            **options,
        )
    if result.returncode:
        log = folder / "server.log"
        ending = log.read_text(errors="replace").splitlines()[-5:] if log.exists() else []
        if lacks_room():  # then its log could not say so
            ending = ["Its disk is full: make room there, but delete none of its own files."]
        raise SystemExit("\n".join([f"{name} failed in {folder}:", result.stderr.strip(), *ending]))

"""Where settings come from: the environment, `.env`, and the data folder."""

import os
import secrets
from pathlib import Path

import platformdirs

from config import envfile
from config.locks import locked

# Root's own folders are closed to the unprivileged user that runs PostgreSQL.
AS_ROOT = os.geteuid() == 0

os.environ.update(envfile.read() | os.environ)


def text(name: str, default: str = "") -> str:
    """A setting as it was written. An empty value means unset."""
    return os.environ.get(name, "").strip() or default


_default_home = "/var/lib/parloir" if AS_ROOT else platformdirs.user_data_dir("parloir")
HOME = Path(text("PARLOIR_HOME", _default_home)).expanduser().resolve()
CACHE = Path("/var/cache/parloir") if AS_ROOT else platformdirs.user_cache_path("parloir")


def kept_secret_key(replacement: str = "") -> str:
    """Read the data folder's secret key, generating it the first time, or replace it."""
    path = HOME / "secret_key"
    try:
        with locked(HOME / "secret_key.lock"):
            if replacement or not path.exists() or not path.read_text():
                path.touch(mode=0o600)
                path.write_text(replacement or secrets.token_urlsafe(50))
            return path.read_text().strip()
    except OSError as error:
        raise SystemExit(f"PARLOIR_HOME must be a folder that you can write to: {error}") from None

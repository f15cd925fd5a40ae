"""Where settings come from: the environment, `.env`, and the data folder."""

import os
import secrets
from pathlib import Path

import environ
import platformdirs

from config.locks import locked

# Root's own folders are closed to the unprivileged user that runs PostgreSQL.
AS_ROOT = os.geteuid() == 0

if Path(".env").is_file():
    environ.Env.read_env(".env", encoding="utf-8-sig")

env = environ.Env()
env.ENVIRON = {name: value for name, value in os.environ.items() if value.strip()}

_default_home = "/var/lib/parloir" if AS_ROOT else platformdirs.user_data_dir("parloir")
HOME = Path(env.str("PARLOIR_HOME", _default_home)).expanduser().resolve()
CACHE = Path("/var/cache/parloir") if AS_ROOT else platformdirs.user_cache_path("parloir")


def kept_secret_key() -> str:
    """Read the secret key from the data folder, generating it the first time."""
    path = HOME / "secret_key"
    with locked(HOME / "secret_key.lock"):
        path.touch(mode=0o600)
        if not path.read_text():
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text().strip()

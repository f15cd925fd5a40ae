"""The `.env` file of the current folder."""

from io import StringIO
from pathlib import Path

from dotenv.parser import parse_stream


def read(path: Path = Path(".env")) -> dict[str, str]:
    """Its settings. A faulty line stops the command, and is not shown: it may hold a key."""
    try:
        content = path.read_text(encoding="utf-8-sig") if path.is_file() else ""
    except UnicodeError:
        raise SystemExit(f"{path} must be saved as UTF-8.") from None
    except OSError as error:
        raise SystemExit(f"Cannot read {path}: {error.strerror}.") from None
    settings = {}
    for name, value, (source, line), faulty in parse_stream(StringIO(content)):
        if faulty or "\0" in source or (name and value is None):
            blank = source.removesuffix(source.lstrip()).count("\n")
            raise SystemExit(f"Line {line + blank} of {path} must be written as NAME=value.")
        if name:
            settings[name] = value or ""
    return settings

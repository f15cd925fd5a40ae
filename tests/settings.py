"""The product's settings in a throwaway data folder, deaf to the developer's own configuration."""

import atexit
import os
import shutil
import tempfile

from config import envfile

for name in [*os.environ, *envfile.read()]:
    if name.startswith(("PARLOIR_", "GEMINI_", "OPENAI_", "OIDC_")) or name in {
        "DATABASE_URL",
        "REDIS_URL",
        "EMAIL_URL",
    }:
        os.environ[name] = ""
os.environ["OPENBLAS_NUM_THREADS"] = "1"  # its other threads spin, in every process, on busy cores
os.environ["PARLOIR_HOME"] = tempfile.mkdtemp(prefix="parloir-tests-")
atexit.register(shutil.rmtree, os.environ["PARLOIR_HOME"], ignore_errors=True)

from tests.server_settings import *  # noqa: E402, F403

DATABASES["default"]["TEST"] = {"NAME": "postgres"}  # noqa: F405 (tests/clusters.py migrated it)
# Static files come from real servers. Here, each test client would begin by listing them all.
SERVESTATIC_USE_FINDERS = SERVESTATIC_USE_STATIC_ROOT = False

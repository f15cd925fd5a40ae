"""Wheels of the release and of this checkout, installed as an operator would."""

import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

from benchmarks.upgrade.site import ROOT

RELEASE = "1bb90d3"


def install(source, site):
    with tempfile.TemporaryDirectory() as folder:
        build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
        subprocess.run(build, cwd=source, check=True, capture_output=True)
        pip = [site / "venv/bin/pip", "install", "-qq", "--disable-pip-version-check"]
        wheels = Path(folder).glob("*.whl")
        subprocess.run([*pip, "-c", source / "constraints.txt", *wheels], check=True)


def install_and_fill_release(site, turns, vectors, documents):
    with tempfile.TemporaryDirectory() as source:
        archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", source], input=archive, check=True)
        venv.create(site / "venv", with_pip=True, symlinks=True)
        install(Path(source), site)
        fill = [sys.executable, "-m", "benchmarks.upgrade.fill", site, turns, vectors, *documents]
        env = os.environ | {"PYTHONPATH": str(ROOT)}
        subprocess.run(list(map(str, fill)), cwd=source, env=env, check=True)

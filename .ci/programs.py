"""Install the programs that the tests drive, where they are missing: `programs.py [NAME…]`."""

import asyncio
import os
import shutil
import subprocess
import sys
from pathlib import Path

import rattler

PREFIX = Path(sys.prefix) / "programs"  # the Makefile puts its bin on PATH
SHELL = "chromium-headless-shell"  # Chromium with no window of its own to draw, for the tests
FONTS = ["fonts-noto-core", "fonts-noto-cjk"]
# Debian's nginx and Redis would start as system services, so those come from conda-forge.
DEBIAN = {
    "chromium": ["chromium", *FONTS],
    SHELL: [SHELL, *FONTS],
    "curl": ["curl"],
    "espeak-ng": ["espeak-ng"],
    "ffmpeg": ["ffmpeg"],
}
CONDA = {"curl", "ffmpeg", "nginx", "redis-server"}
# Only `make browsers` needs these. WebKit records and plays through GStreamer.
GSTREAMER = [f"gstreamer1.0-{name}" for name in ("plugins-good", "plugins-bad", "libav")]
BROWSERS = {
    "chromedriver": ["chromium-driver"],
    "firefox-esr": ["firefox-esr"],
    "pulseaudio": ["pulseaudio"],
    "WebKitWebDriver": ["webkit2gtk-driver", *GSTREAMER],
    "Xvfb": ["xvfb"],
}
OIDC_PROVIDER = "oidc-provider@9.16.1"


def missing() -> list[str]:
    wanted = sys.argv[1:] or sorted(CONDA | DEBIAN.keys() - {"chromium"})
    return [name for name in wanted if not shutil.which(chosen(name))]


def chosen(name: str) -> str:
    return os.environ.get("CHROMIUM" if name == SHELL else name.upper(), name)


def from_debian() -> None:
    packages = [package for name in missing() for package in (DEBIAN | BROWSERS).get(name, [])]
    sudo = [] if os.geteuid() == 0 else ["sudo", "-n"]
    if packages and all(map(shutil.which, ["apt-get", *sudo[:1]])):
        apt = [*sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
        for command in (["update"], ["install", "-y", "--no-install-recommends", *packages]):
            subprocess.run([*apt, *command], stdout=subprocess.DEVNULL)


def from_conda() -> None:
    for name in (CONDA | {"geckodriver"}).intersection(missing()):
        try:
            asyncio.run(download(name))
        except Exception as error:  # rattler's errors have no common base
            print(f"conda-forge did not provide {name}: {error}", file=sys.stderr)
        else:
            link(name, next((PREFIX / name).glob(f"*bin/{name}")))


async def download(name: str) -> None:
    system = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], [name], virtual_packages=system)
    await rattler.install(records, PREFIX / name, show_progress=False)


def from_playwright() -> None:
    from playwright.sync_api import sync_playwright

    command = [sys.executable, "-m", "playwright", "install", "--no-shell", "chromium"]
    if {"chromium", SHELL} & set(missing()) and subprocess.run(command).returncode == 0:
        with sync_playwright() as playwright:
            for name in ("chromium", SHELL):  # the whole browser serves for both
                link(name, Path(playwright.chromium.executable_path))


def from_npm() -> None:
    """Its one test is skipped without it, so a machine with no Node.js still passes."""
    if shutil.which("npm") and not (PREFIX / "node_modules/oidc-provider").is_dir():
        options = ["--prefix", str(PREFIX), "--ignore-scripts", "--no-audit", "--loglevel=error"]
        subprocess.run(["npm", "install", *options, OIDC_PROVIDER], stdout=subprocess.DEVNULL)


def link(name: str, target: Path) -> None:
    (PREFIX / "bin").mkdir(parents=True, exist_ok=True)
    (PREFIX / "bin" / name).unlink(missing_ok=True)
    (PREFIX / "bin" / name).symlink_to(target)


if not sys.argv[1:]:
    from_npm()
if missing():
    print(f"Installing {', '.join(missing())}…", flush=True)
    from_debian()
    from_conda()
    from_playwright()
if missing():
    sys.exit(f"The tests need these programs on PATH; please install them: {', '.join(missing())}")

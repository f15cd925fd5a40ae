"""Chromium, Firefox and WebKitGTK under WebDriver, each with a fake microphone."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.common.proxy import Proxy

from tests.servers import eventually

PHONE, DESKTOP = (390, 760), (1280, 800)
FIREFOX = {
    "media.navigator.streams.fake": True,
    "media.navigator.permission.disabled": True,
    "network.proxy.allow_bypass": False,
    "network.proxy.failover_direct": False,
    "network.trr.mode": 5,
    "network.dns.disablePrefetch": True,
}
CHROMIUM = [
    "--headless",
    "--no-sandbox",  # as Playwright starts it, since containers run as root
    "--disable-gpu",
    "--disable-background-networking",
    "--disable-component-update",
    "--use-fake-device-for-media-stream",
    "--use-fake-ui-for-media-stream",
]


@contextmanager
def chromium(size, dark):
    options = webdriver.ChromeOptions()
    options.binary_location = _program("chromium")
    for argument in [*CHROMIUM, f"--blink-settings=preferredColorScheme={int(not dark)}"]:
        options.add_argument(argument)
    service = webdriver.ChromeService(_program("chromedriver"))
    with _offline(options), webdriver.Chrome(options, service) as driver:
        yield _sized(driver, size)


@contextmanager
def firefox(size, dark):
    options = webdriver.FirefoxOptions()
    options.binary_location = _program("firefox-esr")
    options.add_argument("-headless")
    scheme = {"layout.css.prefers-color-scheme.content-override": int(not dark)}
    for name, value in (FIREFOX | scheme).items():
        options.set_preference(name, value)
    with _offline(options), _loudspeaker() as env:
        service = webdriver.FirefoxService(_program("geckodriver"), env=env)
        with webdriver.Firefox(options, service) as driver:
            yield _sized(driver, size)


@contextmanager
def webkit(size, dark):
    """It has no headless mode, and calls no service of its maker's."""
    options = webdriver.WebKitGTKOptions()
    options.binary_location = str(next(Path("/usr/lib").glob("*/webkit2gtk-*/MiniBrowser")))
    for argument in ("--automation", "--enable-mock-capture-devices=true"):
        options.add_argument(argument)
    with _display() as display:
        theme = "Adwaita:dark" if dark else "Adwaita"
        env = os.environ | {"DISPLAY": display, "GTK_THEME": theme, "NO_AT_BRIDGE": "1"}
        service = webdriver.WebKitGTKService(_program("WebKitWebDriver"), env=env)
        with webdriver.WebKitGTK(options, service) as driver:
            driver.set_window_size(*size)
            yield driver


def _program(name):
    """Given its path, Selenium neither downloads a program nor sends statistics."""
    path = shutil.which(name)
    assert path, f"Install {name}: `make browsers` does."
    return path


def _sized(driver, size):
    viewport = dict(zip(("width", "height"), size, strict=True))
    driver.browsing_context.set_viewport(context=driver.current_window_handle, viewport=viewport)
    return driver


@contextmanager
def _offline(options):
    """All but loopback goes to a proxy that is a port of ours, on which nothing listens."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = "{}:{}".format(*closed.getsockname())
        options.proxy = Proxy({"httpProxy": address, "sslProxy": address})
        options.enable_bidi = True  # a window cannot be as narrow as a phone, and a viewport can
        yield


@contextmanager
def _display():
    command = [_program("Xvfb"), "-displayfd", "1", "-screen", "0", "1400x1000x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as screen:
        try:
            yield f":{screen.stdout.readline().strip()}"
        finally:
            screen.terminate()


@contextmanager
def _loudspeaker():
    """A silent one of our own: with no sound card, Firefox starts no `AudioContext`."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "socket")
        # With rewinds, the sink stalls a new stream for up to two seconds.
        modules = ["null-sink norewinds=1", f"native-protocol-unix auth-anonymous=1 socket={path}"]
        command = [_program("pulseaudio"), "-n", "--exit-idle-time=-1", "--log-level=error"]
        command += [f"--load=module-{module}" for module in modules]
        with subprocess.Popen(command, env={"HOME": folder, "XDG_RUNTIME_DIR": folder}) as sound:
            try:
                eventually(path.exists)
                yield os.environ | {"PULSE_SERVER": f"unix:{path}"}
            finally:
                sound.terminate()

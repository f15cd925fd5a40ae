"""The files of `deploy/`, checked by their own programs. Neither systemd nor Docker is started."""

import json
import os
import re
import shlex
import shutil
import socket
import subprocess
from ipaddress import ip_address, ip_network

import pytest

from config.server import systemd
from tests.servers import ROOT

DEPLOY = ROOT / "deploy"
PARLOIR = "/opt/parloir/bin/parloir"
OLD = [f"nightly-2020010{day}T020000Z.dump" for day in (1, 2, 3)]


@pytest.fixture
def analyze(tmp_path):
    if not shutil.which("systemd-analyze"):
        pytest.skip("systemd-analyze is not installed")
    for unit in DEPLOY.glob("parloir*"):
        (tmp_path / unit.name).write_text(unit.read_text().replace(PARLOIR, "/bin/true"))

    def run(*args, units):
        command = ["systemd-analyze", *args, *tmp_path.glob(units)]
        return subprocess.run(command, capture_output=True, text=True)

    return run


def test_systemd_finds_no_fault_in_the_units(analyze):
    result = analyze("verify", units="parloir*")
    assert result.returncode == 0 and "parloir" not in result.stderr, result.stderr


def test_systemd_rates_both_services_as_well_confined(analyze):
    result = analyze("security", "--offline=true", "--threshold=20", units="*.service")
    if "unrecognized option" in result.stderr:
        pytest.skip("this needs systemd 250")
    assert result.returncode == 0, result.stdout


@pytest.mark.parametrize("abstract", [False, True])
def test_systemd_is_told_when_the_site_is_ready(abstract, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = f"parloir-test-{os.getpid()}"
    monkeypatch.setenv("NOTIFY_SOCKET", "@" * abstract + name)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind("\0" * abstract + name)
        systemd.notify_ready()
        assert manager.recv(100, socket.MSG_DONTWAIT) == b"READY=1"


def back_up(folder, keep, parloir):
    """Run the unit's commands until one fails, as systemd does, with a script for `parloir`."""
    unit = (DEPLOY / "parloir-backup.service").read_text()
    (script := folder / "parloir").write_text(f"#!/bin/sh\n{parloir}\n")
    script.chmod(0o700)
    env = {"PATH": os.defpath, "STATE_DIRECTORY": str(folder), "KEEP": keep}
    for line in re.findall(r"(?m)^ExecStart(?:Pre)?=(.*)", unit):
        line = line.replace("$$", "$").replace("%%", "%").replace(PARLOIR, str(script))
        if subprocess.run(shlex.split(line), env=env).returncode:
            break
    script.unlink()
    return sorted(path.name for path in folder.iterdir())


@pytest.mark.parametrize(("keep", "kept"), [("3", OLD[1:]), ("1", []), ("0", []), ("many", OLD)])
def test_a_backup_removes_the_oldest_nightly_ones_and_nothing_else(tmp_path, keep, kept):
    for name in ["by-hand.dump", *OLD]:
        (tmp_path / name).touch()
    *others, new = back_up(tmp_path, keep, 'touch "$2"')
    assert others == ["by-hand.dump", *kept] and new > OLD[-1]


def test_a_failed_backup_removes_only_the_draft_of_a_killed_one(tmp_path):
    (tmp_path / "tmpa1b2c3d4").mkdir()
    for name in [*OLD, f"tmpa1b2c3d4/{OLD[0]}"]:
        (tmp_path / name).touch()
    assert back_up(tmp_path, "1", "exit 1") == OLD


def compose_command():
    for command in (["docker-compose"], ["docker", "compose"]):
        if shutil.which(command[0]):
            version = subprocess.run([*command, "version"], capture_output=True, text=True)
            if version.stdout.startswith("Docker Compose version"):
                return command
    pytest.skip("Docker Compose is not installed")


def test_compose_takes_visitors_on_ipv6_and_trusts_only_the_proxys_network(tmp_path):
    shutil.copy(DEPLOY / "compose.yaml", tmp_path)
    (tmp_path / ".env").write_text("PARLOIR_URL=https://ai.example.org\nPOSTGRES_PASSWORD=abc\n")
    output = subprocess.check_output([*compose_command(), "config", "--format=json"], cwd=tmp_path)
    services, networks = map(json.loads(output).get, ["services", "networks"])
    proxy, app = (services[name]["networks"].keys() for name in ("proxy", "app"))
    [edge] = [networks[name] for name in proxy if not networks[name].get("internal")]
    [front] = [networks[name] for name in proxy & app]
    assert edge["enable_ipv6"] and not front.get("enable_ipv6")
    assert any(not networks[name].get("internal") for name in app)
    trusted = services["app"]["environment"]["PARLOIR_TRUSTED_PROXIES"]
    [addresses] = front["ipam"]["config"]
    assert trusted == addresses["ip_range"]
    assert ip_address(addresses["gateway"]) not in ip_network(trusted)

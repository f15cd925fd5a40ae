"""Real Redis, nginx and OpenID provider processes on loopback, for tests and the drill."""

import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from tests.servers import ROOT, eventually, free_port

NODE_MODULES = Path(sys.prefix) / "programs/node_modules"


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def has_ipv6():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return False
    return True


@contextmanager
def _running(port, name, *args):
    assert shutil.which(name), f"Install {name}: `make test` does."
    with subprocess.Popen([name, *map(str, args)], stdout=subprocess.DEVNULL) as process:
        try:
            eventually(lambda: listening(port))
            yield process
        finally:
            process.terminate()


def redis(port):
    return _running(port, "redis-server", "--bind", "127.0.0.1", "--port", port, "--save", "")


def nginx(port, replicas, folder):
    """`deploy/nginx.conf`, with loopback addresses. Its certificate is `folder/fullchain.pem`."""
    certificate = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost"
    files = "-addext subjectAltName=DNS:localhost -keyout privkey.pem -out fullchain.pem"
    command = ["openssl", *certificate.split(), *files.split()]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    upstream = " ".join(f"server {each.url.removeprefix('http://')};" for each in replicas)
    site = (ROOT / "deploy/nginx.conf").read_text()
    site = site.replace("server app:8000;", upstream).replace("/etc/nginx/tls", str(folder))
    for public, ours in [(80, free_port()), (443, port)]:
        site = site.replace(f"listen {public}", f"listen 127.0.0.1:{ours}")
        ipv6 = f"listen [::1]:{ours}" if has_ipv6() else "#"
        site = site.replace(f"listen [::]:{public}", ipv6)
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    paths = " ".join(f"{kind}_temp_path {folder};" for kind in kinds)
    process = f"user root; daemon off; master_process off; pid {folder}/pid; events {{}}"
    (folder / "nginx.conf").write_text(f"{process} http {{ access_log off; {paths} {site} }}")
    return _running(port, "nginx", "-e", "stderr", "-p", folder, "-c", folder / "nginx.conf")


def oidc_provider(port, callback):
    script = ROOT / "tests/browser/oidc_provider.mjs"
    return _running(port, "node", script, NODE_MODULES, port, callback)

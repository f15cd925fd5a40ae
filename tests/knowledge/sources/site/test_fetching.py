"""How a site is asked, and which addresses are never reached. Only loopback is connected to."""

import gzip
import socket
import ssl
import time
from functools import partial
from threading import Thread

import aiohttp
import pytest

from knowledge.importing import limits
from knowledge.sources.site import guard
from tests.knowledge.sources.site.conftest import Handler, Site, moved, page, stored


@pytest.fixture
def names(monkeypatch):
    """A resolver that knows only what a test tells it."""
    known = {}

    def resolve(host, port, *_, **__):
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (a, port)) for a in known[host]()]

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    return known


def test_retry_after_is_waited_for_and_a_long_one_ends_the_run(site):
    answers = iter([(429, {"Retry-After": "1"}, ""), page("Home")])
    site.pages["/"] = lambda _: next(answers, (503, {"Retry-After": "86400"}, ""))
    started = time.monotonic()
    assert site.crawl() == {"/": "added"}
    assert time.monotonic() - started >= 1
    assert site.crawl() == {"/": "refused"}
    assert site.asked == ["/robots.txt", "/"]


def test_requests_are_few_at_once_and_spaced_as_the_site_asks(site):
    running, most = [], []

    def slow(request):
        running.append(request)
        most.append(len(running))
        time.sleep(0.02)
        running.remove(request)
        return page(request.path)

    site.pages = {"/": page("Home", *"abcdef")} | {f"/{name}": slow for name in "abcdef"}
    site.crawl()
    assert max(most) <= 2
    site.pages["/robots.txt"] = "User-agent: *\nCrawl-delay: 0.05"
    started = time.monotonic()
    site.crawl()
    assert time.monotonic() - started >= 8 * 0.05


def test_a_bomb_a_drip_and_half_a_page_are_refused(site, monkeypatch):
    def drip(request):
        for byte in b"HTTP/1.1 200 OK\r\nSlow: " + b"x" * 500:
            request.wfile.write(bytes([byte]))
            time.sleep(0.02)

    monkeypatch.setattr(limits, "FILE_BYTES", limits.MB)
    bomb = gzip.compress(bytes(3 * limits.MB), 1)
    site.pages = {
        "/": page("Home", "bomb", "half", "drip"),
        "/sitemap.xml": (200, {}, bomb),
        "/bomb": (200, {"Content-Encoding": "gzip"}, bomb),
        "/half": (200, {"Content-Length": 1000}, page("Half")),
        "/drip": drip,
    }
    outcomes = site.crawl(request_seconds=1)
    assert outcomes["/bomb"] == outcomes["/drip"] == outcomes["/half"] == "refused"
    assert "too large" in site.details["/bomb"]
    assert "too large" in site.details["/sitemap.xml"]
    assert "too long" in site.details["/drip"]
    assert stored() == ["Home"]


def test_a_site_that_hangs_is_given_up_but_slow_pages_are_only_skipped(site):
    def hang(request):
        request.rfile.read()  # until the crawler leaves

    home = page("Home", *"abcdefghijklmnop")
    site.otherwise = lambda request: page(request.path)
    site.pages = {"/": home, "/a": hang, "/b": hang}
    outcomes = site.crawl(request_seconds=0.4)
    assert (outcomes["/a"], outcomes["/b"], outcomes["/p"]) == ("refused", "refused", "added")
    site.pages = {f"/{name}": hang for name in "abcdefghijklmnop"}
    site.pages["/"] = lambda request: hang(request) if "/a" in site.asked else home
    site.crawl(request_seconds=0.4)
    assert site.details["/"] == "The site took too long to answer. Nothing was replaced or removed."
    assert "/g" not in site.asked


def test_secrets_go_to_the_site_alone(site, other):
    site.pages = {"/robots.txt": moved(f"{other.url}/robots.txt"), "/": page("Home")}
    site.crawl(header="X-Key: hush", password="ann:pw")
    assert {(h["X-Key"], h["Authorization"]) for _, h in site.requests} == {
        ("hush", "Basic YW5uOnB3")
    }
    [(_, headers)] = other.requests
    assert "X-Key" not in headers
    assert "Authorization" not in headers


def test_only_a_trusted_certificate_gets_the_secret(keywords, certificate, monkeypatch):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate)
    with Site(("127.0.0.1", 0), Handler).reset() as site:
        site.socket = tls.wrap_socket(site.socket, server_side=True)
        site.url, site.pages = site.url.replace("http", "https"), {"/": page("Home")}
        Thread(target=site.serve_forever, args=[0.01], daemon=True).start()
        try:
            assert site.crawl(header="X-Key: hush") == {"/": "refused"}
            assert "certificate" in site.details["/"] and not site.requests
            trusting = ssl.create_default_context(cafile=certificate)
            monkeypatch.setattr(
                aiohttp, "TCPConnector", partial(aiohttp.TCPConnector, ssl=trusting)
            )
            assert site.crawl(header="X-Key: hush") == {"/": "added"}
        finally:
            site.shutdown()


def test_a_bad_header_or_address_is_refused_and_not_repeated(site):
    site.crawl(header="hush")
    assert site.details == {"/": "Write the header as Name: value."}
    assert site.crawl("ftp://wiki.test/") == {"ftp://wiki.test/": "refused"}


def test_a_site_may_move_to_www_but_its_secret_does_not(site, names):
    names["shop.test"] = names["www.shop.test"] = lambda: ["127.0.0.1"]
    bare, www = (f"http://{each}shop.test:{site.server_port}/" for each in ("", "www."))
    site.pages = {
        "/": lambda r: page("Home", f"{bare}a") if "www" in r.headers["Host"] else moved(www, 301),
        "/a": page("Parcels"),
    }
    outcomes = site.crawl(bare, header="X-Key: hush")
    assert outcomes == {bare: "skipped", www: "added", f"{www}a": "added"}
    assert not any("X-Key" in headers for _, headers in site.requests if "www" in headers["Host"])


@pytest.mark.parametrize("host", ["127.0.0.1", "[::ffff:127.0.0.1]", "wiki.test"])
def test_a_private_address_is_refused_whatever_the_proxy(site, other, names, monkeypatch, host):
    names["wiki.test"] = lambda: ["127.0.0.1", "127.0.0.2"]
    monkeypatch.setenv("http_proxy", other.url)
    monkeypatch.setenv("no_proxy", "")
    site.crawl(f"http://{host}:{site.server_port}/", guarded=True)
    assert "PARLOIR_PRIVATE_SITES" in str(site.details)
    assert not site.requests + other.requests


def test_a_listed_host_is_read_but_not_where_it_redirects(site, other, names, settings):
    names["wiki.test"] = lambda: ["127.0.0.1"]
    settings.PARLOIR_PRIVATE_SITES = ["Wiki.test"]
    address = f"http://wiki.test:{site.server_port}/"
    site.pages["/"] = page("Home")
    assert site.crawl(address, guarded=True) == {address: "added"}
    site.pages["/robots.txt"] = moved(f"{other.url}/robots.txt")
    assert site.crawl(address, guarded=True) == {address: "refused"}
    assert not other.requests


def test_a_name_that_turns_private_is_refused_at_the_next_connection(site, names, monkeypatch):
    answers = iter([["127.0.0.1"]])
    names["shop.test"] = lambda: next(answers, ["127.0.0.2"])
    monkeypatch.setattr(guard, "is_public", "127.0.0.1".__eq__)
    site.crawl(f"http://shop.test:{site.server_port}/", guarded=True)
    assert "PARLOIR_PRIVATE_SITES" in str(site.details)
    assert site.asked == ["/robots.txt"]


def test_which_addresses_are_public():
    private = """10.0.0.1 172.16.0.1 192.168.0.1 169.254.0.1 100.64.0.1 0.0.0.0 224.0.0.1 :: ::1
        fe80::1 fd00::1 fec0::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1 2002:a00:1::"""
    assert not [*filter(guard.is_public, private.split())]
    assert all(map(guard.is_public, ["11.0.0.1", "2600::1", "64:ff9b::b00:1"]))

"""The client's address, believed only as far as proxies are trusted, and the site's own."""

import logging
from functools import cache, lru_cache
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

from django.conf import settings
from django.http import HttpRequest

logger = logging.getLogger(__name__)


def client_address(request: HttpRequest) -> str:
    """An IPv4 address, or the first of an IPv6 client's /64."""
    address = _parse(request.META.get("REMOTE_ADDR", "")) or IPv4Address(0)
    forwarded = request.META.get("HTTP_X_FORWARDED_FOR", "")
    if forwarded and not _is_proxy(address):
        _report_undeclared(str(address) if address.is_private else "a public address")
    # From the right, since a client can write what it likes on the left.
    hops = forwarded.split(",")
    while hops and _is_proxy(address) and (hop := _parse(hops.pop())):
        address = hop
    return str(address if address.version == 4 else IPv6Address(int(address) >> 64 << 64))


def site_url(request: HttpRequest) -> str:
    """For links that leave the site."""
    return settings.PARLOIR_URL or request.build_absolute_uri("/").rstrip("/")


def is_trusted_peer(peer: str) -> bool:
    """Whether forwarding headers count from the other end of this connection."""
    address = _parse(peer)
    return address is not None and _is_proxy(address)


def _parse(text: str) -> IPv4Address | IPv6Address | None:
    text = text.strip()
    if text.startswith("[") or text.count(":") == 1:  # some proxies add the port
        text = text.partition("]")[0][1:] if text[0] == "[" else text.partition(":")[0]
    try:
        address = ip_address(text)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


def _is_proxy(address: IPv4Address | IPv6Address) -> bool:
    return any(address in _network(proxy) for proxy in settings.PARLOIR_TRUSTED_PROXIES)


@cache
def _network(text: str) -> IPv4Network | IPv6Network:
    return ip_network(text.strip(), strict=False)


@lru_cache(maxsize=64)  # once for each, not once a request
def _report_undeclared(sender: str) -> None:
    logger.warning(
        "X-Forwarded-For from %s was ignored. If that is your proxy, add it to "
        "PARLOIR_TRUSTED_PROXIES: until then, all visitors share one rate limit.",
        sender,
    )

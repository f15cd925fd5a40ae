"""An identity provider on loopback, and a browser's way through it."""

import threading

import pytest
from django.test import Client

from tests.assistant.accounts.sso.provider import CLIENT, SECRET, Provider

ADA = {"sub": "1", "email": "ada@example.org", "email_verified": True, "name": "Ada L."}


@pytest.fixture(scope="session")
def running_provider():
    with Provider() as provider:
        threading.Thread(target=provider.serve_forever, args=[0.05], daemon=True).start()
        yield provider
        provider.shutdown()


@pytest.fixture
def provider(running_provider, db, settings):
    running_provider.reset()
    settings.OIDC_ISSUER = running_provider.url
    settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET = CLIENT, SECRET
    settings.PARLOIR_EMBEDDER = "none"
    yield running_provider
    running_provider.released.set()


@pytest.fixture
def sign_on(provider):
    """Goes to the provider and back as Ada, with these claims changed. None leaves one out."""

    def sign_on(client=None, **changes):
        client = client or Client()
        claims = {name: value for name, value in (ADA | changes).items() if value is not None}
        return client.get(provider.authorize(client.get("/sso/login").url, claims))

    return sign_on


def who(response):
    """The user whom that browser is now signed in as."""
    user = response.client.get("/login").wsgi_request.user
    return user if user.is_authenticated else None

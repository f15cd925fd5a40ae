"""Signing in, by password and through the identity provider, up to the chat page."""

from django.contrib.auth.models import Group

from benchmarks.doors.site import CSRF
from benchmarks.doors.texts import numbers
from benchmarks.doors.timing import Case

PASSWORD = "a password of some length"


def both_ways(site, large):
    names = [f"Team {n}" for n in range(1000 if large else 2)]
    Group.objects.bulk_create((Group(name=name) for name in names), ignore_conflicts=True)
    user, browser = site.user(f"member-{large}"), site.browser()
    user.set_password(PASSWORD)
    user.save()
    user.groups.set(Group.objects.filter(name__in=names))

    def sign_out():
        browser.cookies = {"csrftoken": CSRF}

    def arrive(response):
        assert browser.get(response.headers["Location"]).status_code == 200

    def by_password():
        arrive(browser.post("/login", data={"username": user.username, "password": PASSWORD}))

    def by_provider(who):
        claims = {"sub": who, "email": f"{who}@example.org", "email_verified": True}
        there = browser.get("/sso/login").headers["Location"]
        arrive(browser.get(site.provider.authorize(there, claims | {"groups": names})))

    sizes = "2 and 1,000 groups"
    yield Case("Sign-in by password", sizes, by_password, sign_out)
    yield Case("A first single sign-on", sizes, lambda: by_provider(f"p{next(numbers)}"), sign_out)
    yield Case("A later one", sizes, lambda: by_provider(f"known-{large}"), sign_out)

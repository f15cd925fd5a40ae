"""What staff, visitors and admins do first on the upgraded site, with what they held before."""

import time

import httpx

ADMIN = [
    "",
    "assistant/conversation/",
    "assistant/conversation/?q=balance",
    "assistant/gap/",
    "assistant/handoff/",
    "assistant/toolcall/",
    "assistant/usage/",
    "knowledge/document/",
    "knowledge/fragment/",
]


def use(site, facts):
    """Returns the seconds that each request took."""
    times = {}

    def request(path, who=None, **options):
        headers = {"Authorization": f"Bearer {facts['tokens'][who]}"} if who else {}
        started = time.perf_counter()
        response = http.request("POST" if options else "GET", path, headers=headers, **options)
        times.setdefault(path, time.perf_counter() - started)
        assert not response.is_error and response.is_redirect == ("data" in options), response.text
        return response

    with httpx.Client(base_url=site.url, timeout=120) as http:
        asked = {"message": "Can I return a chair within thirty days?"}
        for path, who in [("/api/v1/ai/chat", "e001"), ("/public/ai/chat", None)]:
            assert "thirty days" in request(path, who, json=asked).json()["sources"][0]["content"]
        found = request("/api/v1/knowledge/search", "e001", json={"query": "meals on a trip"})
        assert found.json()["mode"] == "hybrid" and "25 euros" in found.text
        assert request("/api/v1/ai/conversations?q=receipt", "e001").json()["results"][0]["excerpt"]

        waiting = facts["conversations"]["parallel card"]
        approval = {"id": waiting["turns"][-1]["approval"]["id"], "approve": True}
        body = {"conversation": waiting["id"], "approval": approval}
        assert request("/api/v1/ai/chat", "e001", json=body).json()["actions"][0]["outcome"] == "ok"

        http.cookies = {"sessionid": facts["session"]}
        for page in ADMIN:
            request(f"/admin/{page}")
        request("/me/ai")
        http.cookies.clear()
        form = {"csrfmiddlewaretoken": request("/login").cookies["csrftoken"]}
        request("/login", data=form | {"username": "admin", "password": facts["password"]})
    return times

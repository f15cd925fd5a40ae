"""The stand-in's HTTP server."""

import asyncio
import socket
import threading
from collections import Counter, deque
from dataclasses import asdict, replace

import orjson
from aiohttp import web

from . import model, openai, rules
from .behaviour import Behaviour
from .schemas import check_schema
from .script import fail
from .wire import send

_GENERATE = ("generateContent", "streamGenerateContent")
_EMBED = ("batchEmbedContents", "embedContent", "predict")
_METHODS = {"chat": _GENERATE, "tts": _GENERATE, "embed": _EMBED}
_RULES = {"chat": rules.check_chat, "tts": rules.check_tts, "embed": rules.check_embed}


class StandIn:
    """Answers from its scripts first, then from `unscripted`, paced by `behaviour`.

    `key` is the API key, and also the Vertex bearer token. `strict=False` skips the checks on
    requests, and `keep` bounds how many of them are remembered.
    """

    def __init__(self, port=0, *, key="stand-in-key", strict=True, keep=None):
        self.port, self.key, self.strict, self._keep = port, key, strict, keep
        self.open_streams = 0  # Requests being answered now.
        self.reset()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def openai_settings(self):
        """Those that put a site on the other wire, with every ability. The scripts serve both."""
        models = {f"OPENAI_{kind.upper()}_MODEL": name for kind, name in openai.MODELS.items()}
        return {
            "PARLOIR_MODE": "openai",
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "OPENAI_API_KEY": self.key,
            "OPENAI_MODEL": models.pop("OPENAI_CHAT_MODEL"),
            **models,
        }

    def reset(self):
        self.requests, self.tts_requests, self.embed_requests = [], [], []
        self.stt_requests, self.paths, self.refused = [], [], []
        self.width = 768  # of the vectors on OpenAI's wire
        self.counters = Counter()
        self.behaviour = Behaviour()
        self.unscripted = {"chat": model.chat, "tts": model.speech, "embed": model.embeddings}
        self._scripts = {kind: deque() for kind in openai.MODELS}

    def script(self, *items):
        """One item for each chat request. A function gets the body and returns an item."""
        self._scripts["chat"].extend(items)

    def script_tts(self, *items):
        self._scripts["tts"].extend(items)

    def script_stt(self, *items):
        self._scripts["stt"].extend(items)

    def script_embed(self, *items):
        self._scripts["embed"].extend(items)

    def start(self):
        listener, ready = self.listen(), threading.Event()
        serving = self.serve(listener, ready.set)
        self._thread = threading.Thread(target=asyncio.run, args=[serving], daemon=True)
        self._thread.start()
        assert ready.wait(30), "The stand-in did not start."
        return self

    def stop(self):
        self._loop.call_soon_threadsafe(self._stopping.set)
        self._thread.join(30)

    def listen(self):
        listener = socket.create_server(("127.0.0.1", self.port))
        self.port = listener.getsockname()[1]
        return listener

    async def serve(self, listener, on_ready):
        self._loop, self._stopping = asyncio.get_running_loop(), asyncio.Event()
        vertex = "/{v:v1|v1beta1}/projects/{project}/locations/{location}/publishers/google"
        app = web.Application(client_max_size=20 * 2**20)
        for prefix in ("/v1", "/v1beta", vertex):
            app.router.add_post(prefix + "/models/{model:[^:/]*}:{method}", self._handle)
        app.router.add_post(f"/v1/{{path:{'|'.join(openai.PATHS)}}}", self._handle)
        app.router.add_route("*", "/control", self._control)
        app.router.add_get("/requests", self._requests)
        runner = web.AppRunner(
            app, access_log=None, handler_cancellation=True, shutdown_timeout=0.05
        )
        await runner.setup()
        await web.SockSite(runner, listener, backlog=4096).start()
        on_ready()
        await self._stopping.wait()
        await runner.cleanup()

    async def _control(self, request):
        """GET reads the counters. POST changes the behaviour; `"reset": true` zeroes them."""
        if request.method == "POST":
            changes = await request.json()
            if changes.pop("reset", False):
                self.counters.clear()
                self.refused.clear()
                self.requests.clear()
            self.behaviour = replace(self.behaviour, **changes)
        names = ("calls", *_METHODS, "bytes", "tokens")
        state = {name: self.counters[name] for name in names}
        state |= {"open_streams": self.open_streams, "refused": self.refused}
        return web.json_response(state | {"behaviour": asdict(self.behaviour)})

    async def _requests(self, request):
        """The chat requests that are remembered, since the last reset."""
        return web.json_response(self.requests)

    async def _handle(self, request):
        self.open_streams += 1
        self.counters["calls"] += 1
        try:
            data = await request.read()
            if "path" in request.match_info:
                return await self._as_openai(request, data)
            name, method = request.match_info["model"], request.match_info["method"]
            answer = self._turn_away(request, name, method) or await self._answer(request, data)
            stream = method == "streamGenerateContent"
            return await send(
                request, answer, model=name, stream=stream, prompt_tokens=len(data) // 4
            )
        except ConnectionError:  # The client left.
            return web.Response()
        finally:
            self.open_streams -= 1

    def _turn_away(self, request, name, method):
        if "project" in request.match_info:
            if request.headers.get("Authorization") != f"Bearer {self.key}":
                return fail(401, "Request had invalid authentication credentials.")
        elif request.headers.get("x-goog-api-key") != self.key:
            details = {"ErrorInfo": {"reason": "API_KEY_INVALID"}}
            return fail(400, "API key not valid.", details=details)
        if method not in _METHODS.get(rules.kind_of(name), ()):
            return fail(404, f"models/{name} is not found, or does not support {method}.")
        return None

    async def _answer(self, request, data):
        name, method = request.match_info["model"], request.match_info["method"]
        kind, vertex = rules.kind_of(name), "project" in request.match_info
        self.counters.update({kind: 1, "bytes": len(data)})
        self.counters["tokens"] += len(data) // 4 if kind == "chat" else 0
        try:
            body = orjson.loads(data)
            log = {"chat": self.requests, "tts": self.tts_requests, "embed": self.embed_requests}
            self._remember(log[kind], body)
            self._remember(self.paths, request.path)
            if self.strict:
                framed = method != "streamGenerateContent" or request.query.get("alt") == "sse"
                rules.require(framed, "The stand-in streams only with alt=sse.")
                check_schema(body, method, vertex)
                _RULES[kind](body, name, vertex)
            if self._scripts[kind]:
                item = self._scripts[kind].popleft()
                # Off the loop, so that a script may use the ORM.
                return await asyncio.to_thread(item, body) if callable(item) else item
            return self.behaviour.shape(kind, self.unscripted[kind](body))
        except Exception as error:  # Also a script's own fault, which the test must hear of.
            self._remember(self.refused, f"{type(error).__name__}: {error}")
            return fail(400, str(error))

    async def _as_openai(self, request, data):
        kind, body = openai.PATHS[request.match_info["path"]], {}
        self.counters.update({kind: 1, "bytes": len(data)})
        self.counters["tokens"] += len(data) // 4 if kind == "chat" else 0
        try:
            form = kind == "stt"
            body = (
                openai.form(request.headers["Content-Type"], data) if form else orjson.loads(data)
            )
            answer = await self._openai_answer(request, kind, body)
        except Exception as error:
            self._remember(self.refused, f"{type(error).__name__}: {error}")
            answer = openai.error(400, str(error))
        return await openai.send(request, answer, kind, body, len(data) // 4)

    async def _openai_answer(self, request, kind, body):
        if request.headers.get("Authorization", "").removeprefix("Bearer ") != self.key:
            return openai.error(401, "Incorrect API key provided.", code="invalid_api_key")
        if not body["model"].startswith(openai.MODELS[kind]):
            return openai.error(404, f"model '{body['model']}' not found")
        self._remember(self.requests if kind == "chat" else getattr(self, f"{kind}_requests"), body)
        self._remember(self.paths, request.path)
        if self.strict:
            openai.check(kind, body)
        if self._scripts[kind]:
            item = self._scripts[kind].popleft()
            return await asyncio.to_thread(item, body) if callable(item) else item
        answer = openai.unscripted(kind, body, self.width)
        return answer if kind == "stt" else self.behaviour.shape(kind, answer)

    def _remember(self, log, item):
        if self._keep is None or len(log) < self._keep:
            log.append(item)

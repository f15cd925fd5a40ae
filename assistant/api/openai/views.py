"""`/v1/chat/completions` and `/v1/models`, where a model is an assistant."""

from typing import Any

from django.http.response import HttpResponseBase
from drf_spectacular.utils import extend_schema
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from assistant.accounts.addresses import site_url
from assistant.api import limits, slots, sse
from assistant.api.authentication import BearerAuthentication
from assistant.api.base import View, validated
from assistant.api.fields import accepted_language
from assistant.api.openai import additions, drafts, schema
from assistant.api.openai.completions import Completion
from assistant.api.openai.questions import Body
from assistant.chat import assistants, errors
from assistant.chat.ask import ask
from assistant.chat.events import Answer
from assistant.chat.progress import Progress
from assistant.chat.question import Asker, Question
from prompts import languages

NO_MODEL = "No assistant of this name is open to you. GET /v1/models lists those that are."


class TokenView(View):
    authentication_classes = [BearerAuthentication]


class Completions(TokenView):
    """Ask an assistant as one would ask a model. Fields that are not listed are ignored."""

    @extend_schema(request=Body, responses=schema.COMPLETION)
    async def post(self, request: Request) -> HttpResponseBase:
        body, site, progress = validated(request, Body), site_url(request), Progress()
        model, options = body.get("model") or "", body.get("stream_options") or {}
        said, accepted = body["messages"], accepted_language(request)
        lang = languages.guess(said["message"], accepted) or accepted
        question = Question(self.asker, lang, auto=True, assistant=model, **said)
        completion = Completion(model, progress, with_usage=bool(options.get("include_usage")))
        events = ask(question, progress)
        if body.get("stream"):
            stream = slots.holding(self.asker, drafts.appended(events, progress, site))
            return await sse.respond(stream, staff=True, frame=completion.frame)
        answer = [event async for event in slots.holding(self.asker, events)][-1]
        assert isinstance(answer, Answer)
        text = answer.reply + additions.footer(answer, answer.sources, site)
        return Response(completion.whole(text))

    def handle_exception(self, exc: Exception) -> Response:
        missing = isinstance(exc, errors.NotFound) or getattr(exc, "status_code", None) == 404
        return super().handle_exception(_no_model() if missing else exc)


class Models(TokenView):
    """The assistants that are open to the user."""

    limit = limits.Limit("models", "120/m")  # clients poll it, which must not use up questions

    @extend_schema(operation_id="v1_models_list", responses=schema.ModelList)
    def get(self, request: Request) -> Response:
        return Response({"object": "list", "data": [*_models(self.asker).values()]})


class Model(TokenView):
    """One of the assistants that are open to the user."""

    limit = Models.limit

    @extend_schema(responses=schema.Model)
    def get(self, request: Request, slug: str) -> Response:
        if not (model := _models(self.asker).get(slug)):
            raise _no_model()
        return Response(model)


def _models(asker: Asker) -> dict[str, dict[str, Any]]:
    assert asker.user
    rest = {"object": "model", "created": 0, "owned_by": "parloir"}
    offered = assistants.open_to(asker.user)
    return {each.slug: {"id": each.slug, "name": str(each), **rest} for each in offered}


def _no_model() -> NotFound:
    return NotFound({"model": NO_MODEL}, "model_not_found")

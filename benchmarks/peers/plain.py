"""The visitors' stream as a team would first write it: an async view, behind the middleware."""

import json

from django.http import StreamingHttpResponse
from django.urls import path
from django.views.decorators.csrf import csrf_exempt

from assistant.api import questions
from assistant.api.sse import frame
from assistant.chat.question import Asker, Question
from config import urls


@csrf_exempt
async def view(request):
    question = Question(Asker(None), "en", json.loads(request.body)["message"])
    frames = (frame(event) async for event in questions.ask(question))
    return StreamingHttpResponse(frames, content_type="text/event-stream")


urlpatterns = [path("public/ai/chat/plain", view), *urls.urlpatterns]

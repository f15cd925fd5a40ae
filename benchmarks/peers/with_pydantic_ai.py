"""pydantic-ai: agents built once, on the same google-genai client."""

from django.conf import settings
from pydantic_ai import Agent
from pydantic_ai.models.google import GoogleModel
from pydantic_ai.providers.google import GoogleProvider

from benchmarks.peers import functions, work

model = GoogleModel(settings.GEMINI_MODEL, provider=GoogleProvider(client=functions.client))
staff, visitors = Agent(model, tools=functions.STAFF), Agent(model, tools=functions.VISITOR)


async def answer(question, user, search_first):
    parts = await functions.opening(question, user, search_first)
    agent = staff if user else visitors
    async with agent.run_stream(parts, instructions=work.system(user)) as run:
        async for text in run.stream_text(delta=True, debounce_by=None):
            yield text

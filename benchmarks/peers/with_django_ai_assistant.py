"""django-ai-assistant: an assistant for each request, on one shared LangChain model."""

from django.conf import settings
from django_ai_assistant import AIAssistant
from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langchain_google_genai import ChatGoogleGenerativeAI

from benchmarks.peers import functions, work

llm = ChatGoogleGenerativeAI(
    model=settings.GEMINI_MODEL, api_key=settings.GEMINI_API_KEY, base_url=settings.GEMINI_BASE_URL
)
STAFF, VISITOR = list(map(tool, functions.STAFF)), list(map(tool, functions.VISITOR))


class Assistant(AIAssistant):
    id = name = "assistant"
    tool_max_concurrency = 4

    def get_llm(self):
        return llm

    def get_instructions(self):
        return work.system(self._user)

    def get_tools(self):
        return STAFF if self._user else VISITOR


async def answer(question, user, search_first):
    parts = await functions.opening(question, user, search_first)
    async for content in Assistant(user=user).astream("\n".join(parts)):
        if text := AIMessage(content).text:
            yield str(text)

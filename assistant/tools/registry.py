"""The tools and hooks that the tool apps declare."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar, overload

from django.core.exceptions import ImproperlyConfigured

from assistant.tools.definition import Confirm, Tool

if TYPE_CHECKING:
    from django.contrib.auth.models import User

F = TypeVar("F", bound=Callable[..., Any])
Hook = Callable[["User"], str | None]

RESERVED = {"search_knowledge"}

tools: dict[str, Tool] = {}
hooks: list[Hook] = []


@overload
def tool(function: F, /) -> F: ...
@overload
def tool(
    *,
    confirm: Confirm | None = None,
    timeout: float = 5,
    available: Callable[["User"], object] | None = None,
) -> Callable[[F], F]: ...
def tool(function: Any = None, /, **options: Any) -> Any:
    """Offer a function to the model. `confirm` makes it sensitive, and lets it write."""

    def register(function: F) -> F:
        new = Tool(function, **options)
        if new.name in RESERVED or new.name in tools:
            owner = tools[new.name].function.__module__ if new.name in tools else "Parloir"
            raise ImproperlyConfigured(
                f"Rename the tool {function.__module__}.{new.name}: {owner} has one of that name."
            )
        tools[new.name] = new
        return function

    return register(function) if function else register


def about_user(hook: Hook) -> Hook:
    """Add the line that `hook(user)` returns to what the model is told about the user."""
    hooks.append(hook)
    return hook

"""The tools and hooks that the tool apps declare."""

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeVar, overload

from django.apps import apps
from django.conf import settings
from django.core import checks
from django.core.exceptions import ImproperlyConfigured
from django.db.models.signals import post_migrate, pre_migrate
from django.utils.module_loading import module_has_submodule

from assistant.tools import grants, policy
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


def install() -> None:
    """Load every tool and set up row security. Called once, when the apps are ready."""
    import_module("assistant.tools.clock")
    for app in apps.get_app_configs():
        listed = {app.name, f"{type(app).__module__}.{type(app).__name__}"}
        if listed & set(settings.PARLOIR_TOOL_APPS) and module_has_submodule(app.module, "tools"):
            import_module(f"{app.name}.tools")
    checks.register(policy.check_owners, checks.Tags.models)
    checks.register(grants.check_role, checks.Tags.database)
    # These signals are sent once for each app; any one app will do.
    sender = apps.get_app_config("auth")
    pre_migrate.connect(grants.before_migrating, sender)
    post_migrate.connect(grants.after_migrating, sender)

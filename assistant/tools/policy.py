"""The declaration, on a model, of the rows that tools may reach."""

from collections.abc import Sequence
from typing import Any

from django.apps import apps as installed_apps
from django.apps.registry import Apps
from django.conf import settings
from django.core import checks
from django.core.exceptions import FieldDoesNotExist
from django.db.models import BaseConstraint, Model, Q

Policies = dict[type[Model], list["RowPolicy"]]


class RowPolicy(BaseConstraint):
    """Open rows to tools: those whose `owner` path leads to the user, or all, to `everyone`.

    It is a constraint so that migrations record it. `grants` builds the SQL once they have run.
    """

    def __init__(
        self,
        *,
        name: str,
        owner: str | Sequence[str] = (),
        everyone: bool = False,
        condition: Q | None = None,
        write: bool = False,
    ) -> None:
        super().__init__(name=name)
        self.owner = [owner] if isinstance(owner, str) else list(owner)
        self.everyone, self.condition, self.write = everyone, condition, write
        if bool(self.owner) == everyone:
            raise ValueError(f"The row policy {name} needs either `owner` or `everyone=True`.")

    def deconstruct(self) -> tuple[str, Sequence[Any], dict[str, Any]]:
        names = ("name", "owner", "everyone", "condition", "write")
        options = {name: getattr(self, name) for name in names if getattr(self, name)}
        return "assistant.tools.RowPolicy", (), options

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RowPolicy) and self.deconstruct() == other.deconstruct()

    def constraint_sql(self, *args: Any, **kwargs: Any) -> Any:
        return None

    create_sql = remove_sql = validate = constraint_sql


def declared(apps: Apps) -> Policies:
    policies = {
        model: [each for each in model._meta.constraints if isinstance(each, RowPolicy)]
        for model in apps.get_models()
    }
    return {model: each for model, each in policies.items() if each}


def check_owners(**kwargs: Any) -> list[checks.CheckMessage]:
    return [
        checks.Error(
            f"The owner {path!r} of the row policy {policy.name} does not lead to a user.",
            hint="Name relations that end at the user model, such as 'customer__user'.",
            obj=model,
            id="tools.E001",
        )
        for model, policies in declared(installed_apps).items()
        for policy in policies
        for path in policy.owner
        if not _leads_to_user(model, path)
    ]


def _leads_to_user(model: Any, path: str) -> bool:
    try:
        for name in path.split("__"):
            model = model._meta.get_field(name).related_model
        return model._meta.concrete_model._meta.label == settings.AUTH_USER_MODEL
    except (FieldDoesNotExist, AttributeError):
        return False

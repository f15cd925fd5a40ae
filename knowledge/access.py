"""What one asker may read. Whatever shows a passage takes one of these."""

from dataclasses import dataclass

from django.contrib.auth.models import User

from knowledge.models import Audience


@dataclass(frozen=True)
class Access:
    audience: Audience  # staff also read what is public

    @classmethod
    def of(cls, user: User | None) -> "Access":
        """For a staff member or, with None, a visitor."""
        return cls(Audience.STAFF if user else Audience.PUBLIC)

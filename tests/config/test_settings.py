"""Django's async-safety check is on."""

import pytest
from django.contrib.auth.models import User
from django.core.exceptions import SynchronousOnlyOperation


async def test_a_query_on_the_event_loop_is_refused(db):
    with pytest.raises(SynchronousOnlyOperation):
        User.objects.count()

"""Logs hold no secret and no stored text."""

import logging
import sys

import pytest
from django.contrib.auth.models import User
from django.db import IntegrityError

from config.server.logs import Line


def line(message, exc_info=None):
    return Line().format(logging.makeLogRecord({"msg": message, "exc_info": exc_info}))


def test_database_error_is_logged_without_the_row_it_quotes(db):
    private = "my\n\ndiagnosis"
    try:
        User.objects.create(username=private, first_name=None)
    except IntegrityError:
        logged = line("Failed", sys.exc_info())
    assert logged.count("violates not-null constraint") == 2
    assert "diagnosis" not in logged


@pytest.mark.parametrize("name", ["GEMINI_API_KEY", "OPENAI_API_KEY"])
def test_key_is_never_logged(settings, name):
    setattr(settings, name, "a-very-private-key")
    assert line("Refused a-very-private-key").endswith("Refused [key]")

from tests.assistant.backoffice.conftest import admin_with  # noqa: F401

from django.db import connection


def test_embedded_database_lower_cases_cyrillic(db):
    with connection.cursor() as cursor:
        cursor.execute("SELECT lower('ӨГЛӨӨ')")
        assert cursor.fetchone() == ("өглөө",)

"""Reading what staff asked takes its own permission, on top of each page's."""

from django.http import HttpRequest

PERMISSION = "assistant.read_staff_questions"


def reads_staff(request: HttpRequest) -> bool:
    return request.user.has_perm(PERMISSION)

"""Password reset by e-mail, open to invited users who have no password yet."""

from collections.abc import Iterable
from typing import Any

from django.conf import settings
from django.contrib.auth.forms import PasswordResetForm
from django.contrib.auth.models import User
from django.contrib.auth.views import PasswordResetView
from django.http import HttpResponse
from django.shortcuts import render
from django_ratelimit.core import is_ratelimited

from assistant.pages.address import site_url


class ResetForm(PasswordResetForm):
    def get_users(self, email: str) -> Iterable[User]:
        # Django's own leaves out accounts with no usable password, as invited ones are.
        return User.objects.filter(email__iexact=email, is_active=True)


class ResetView(PasswordResetView):
    form_class = ResetForm
    template_name = "pages/password_reset.html"
    email_template_name = "pages/password_reset_email.txt"
    subject_template_name = "pages/password_reset_subject.txt"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(can_send_mail=bool(settings.EMAIL_URL), **kwargs)

    def form_valid(self, form: PasswordResetForm) -> HttpResponse:
        # Counted by mailbox, since a whole office may ask from one address on its first day.
        mailbox = form.cleaned_data["email"].lower()
        if is_ratelimited(
            self.request, "reset", key=lambda *_: mailbox, rate="5/h", increment=True
        ):
            return render(self.request, "pages/too_many.html", status=429)
        self.extra_email_context = {"site_url": site_url(self.request)}
        return super().form_valid(form)

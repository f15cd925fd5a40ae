"""Messages that users meet, and that their libraries lack in some of our languages.

Nothing imports this: naming them here puts them in our catalogues, which are read first.
"""

from django.utils.translation import gettext_noop, ngettext_lazy

# Passwords
gettext_noop("The two password fields didn’t match.")
gettext_noop("Your password can’t be too similar to your other personal information.")
gettext_noop("Your password can’t be a commonly used password.")
gettext_noop("Your password can’t be entirely numeric.")
ngettext_lazy(
    "This password is too short. It must contain at least %d character.",
    "This password is too short. It must contain at least %d characters.",
)

# A user's page in admin
gettext_noop("Reset password")
gettext_noop("Set password")
gettext_noop("Password-based authentication")
gettext_noop("Enabled")
gettext_noop("Raw passwords are not stored, so there is no way to see the user’s password.")
gettext_noop("After you’ve created a user, you’ll be able to edit more user options.")

# Admin's menu, from django-axes
gettext_noop("access attempts")
gettext_noop("access failures")
gettext_noop("access logs")

# The API's refusals, which the chat shows as they come
gettext_noop("A server error occurred.")
gettext_noop("Authentication credentials were not provided.")
gettext_noop("Not found.")
gettext_noop("Request was throttled.")
gettext_noop("Expected available in {wait} second.")
gettext_noop("Expected available in {wait} seconds.")
gettext_noop("This field may not be blank.")
gettext_noop("Ensure this field has no more than {max_length} characters.")

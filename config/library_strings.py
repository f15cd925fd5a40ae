"""Messages that users meet, and that their libraries lack in some of our languages.

Naming them here puts them in our catalogues, which are read first.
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
gettext_noop("Set password: %s")
gettext_noop("Enable password-based authentication")
gettext_noop("Disable password-based authentication")
gettext_noop("Password-based authentication was disabled.")
gettext_noop("Conflicting form data submitted. Please try again.")
gettext_noop("Enable password-based authentication for this user by setting a password.")
gettext_noop(
    "This action will <strong>enable</strong> password-based authentication for this user."
)
gettext_noop(
    "Whether the user will be able to authenticate using a password or not. "
    "If disabled, they may still be able to authenticate using other backends, "
    "such as Single Sign-On or LDAP."
)

# Admin's other pages
gettext_noop("Model name")
gettext_noop("Add link")
gettext_noop("Change or view list link")
gettext_noop("Error:")
gettext_noop("Forgotten your login credentials?")
gettext_noop("View selected %(model)s")

# The names of permissions, which Django stores in English
gettext_noop("Can import employees")
gettext_noop("Can run checks")
gettext_noop("Can read what staff asked")
gettext_noop("Can view the dashboard's statistics")
gettext_noop("Can test the connection to the model")
gettext_noop("Can publish knowledge, or give it more readers")

# Admin's scripts, which have a catalogue of their own
IN_SCRIPTS = [
    gettext_noop('Choose %s by selecting them and then select the "Choose" arrow button.'),
    gettext_noop('Remove %s by selecting them and then select the "Remove" arrow button.'),
    gettext_noop("Choose all %s"),
    gettext_noop("Remove all %s"),
    gettext_noop("Choose selected %s"),
    gettext_noop("Remove selected %s"),
    gettext_noop("Type into this box to filter down the list of selected %s."),
    gettext_noop("%s selected option not visible"),
    gettext_noop("(click to clear)"),
]

# Failed sign-ins in admin, from django-axes
gettext_noop("access attempts")
gettext_noop("access attempt")
gettext_noop("Attempt Time")
gettext_noop("IP Address")
gettext_noop("User Agent")
gettext_noop("Failed Logins")

# The API's refusals, which the chat shows as they come
gettext_noop("A server error occurred.")
gettext_noop("Authentication credentials were not provided.")
gettext_noop("Not found.")
gettext_noop("Request was throttled.")
gettext_noop("Expected available in {wait} second.")
gettext_noop("Expected available in {wait} seconds.")
gettext_noop("This field may not be blank.")
gettext_noop("Ensure this field has no more than {max_length} characters.")

"""What the voice scripts show, in the active language."""

from django.utils.translation import gettext as _


def strings() -> dict[str, str]:
    return {
        "talk": _("Hold to talk"),
        "talkHint": _("Release to send, slide away to cancel."),
        "talkShort": _("Hold the button while you speak."),
        "talkSilent": _("No sound was heard. Check your microphone."),
        "listen": _("Listen"),
        "speechFailed": _("The audio could not be played."),
        "micDenied": _("The microphone is blocked. Allow it in your browser's site settings."),
        "micMissing": _("No working microphone was found."),
        "micInsecure": _("The microphone only works on pages served over HTTPS."),
    }

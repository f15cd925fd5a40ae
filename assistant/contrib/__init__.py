"""Optional apps, built on the public tool API alone."""

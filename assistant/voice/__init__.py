"""Speech in and out: transcription, synthesis and translation."""

"""Voice: spoken questions, spoken answers, transcription and live translation."""

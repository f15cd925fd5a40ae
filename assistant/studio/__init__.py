"""Where admins shape the assistant: prompts, trials and the connection test."""

"""What admins see: the dashboard, prompts, knowledge gaps, conversations and the audit list."""

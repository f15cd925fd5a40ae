"""What admins learn from use: the dashboard, knowledge gaps and the audit list."""

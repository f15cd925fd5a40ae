"""The database: its backend, its schema and its backups."""

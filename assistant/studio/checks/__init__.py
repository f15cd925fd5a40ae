"""Checks: saved questions that tell, before a change, whether answers get worse."""

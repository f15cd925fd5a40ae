"""The assistant: its loop, tools, conversations and the doors that lead to them."""

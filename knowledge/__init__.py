"""Documents and their fragments: import, embedding, search and evaluation."""

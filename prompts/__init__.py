"""What the model is told: guardrails, scope, instructions and language."""

"""What the models cost: the figures, their page, the admins' prices and the monthly budget."""

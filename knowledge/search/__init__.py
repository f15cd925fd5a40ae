"""Finding passages: `hybrid.py` joins the keyword index, the vectors and the ranking."""

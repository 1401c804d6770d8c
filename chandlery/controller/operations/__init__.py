"""How each type of operation is carried out."""

"""`chandlery backup` and `restore`: an embedded installation as one file, and back."""

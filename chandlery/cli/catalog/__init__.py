"""`chandlery catalog`: a catalog in Git, checked and published."""

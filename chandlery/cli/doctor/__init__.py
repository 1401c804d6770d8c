"""`chandlery doctor`: what a cluster lacks."""

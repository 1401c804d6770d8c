"""`chandlery doctor`: what a cluster, or an installation on one machine, lacks."""

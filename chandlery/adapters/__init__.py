"""The outside world: Kubernetes, downloaded programs, supervisord, keys and the home folder."""

"""The embedded stack: a real control plane and all of Chandlery, under one supervisord."""

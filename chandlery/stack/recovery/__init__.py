"""Copies the installation's state to the backup store, and recovers a lost server from there."""

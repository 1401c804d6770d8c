"""Downloading a service's data: the dumps, their way to the client, and the command."""

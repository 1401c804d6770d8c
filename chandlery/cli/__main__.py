"""Runs the command as `python -m chandlery.cli`."""

from chandlery.cli.main import app

app(prog_name="chandlery")

"""Runs the embedded stack as two systemd units: one holds the engines, one runs `up`."""

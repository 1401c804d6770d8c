"""Turns audit events into in-app notifications, email and webhook calls."""

"""Adapts django-allauth to Chandlery's accounts."""

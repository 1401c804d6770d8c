"""How django-allauth is fitted to our accounts."""

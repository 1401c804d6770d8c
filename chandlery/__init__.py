"""The base of the product, which the Django project and its apps import."""

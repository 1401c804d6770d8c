"""Shared code of the console's pages: components, forms and polling."""

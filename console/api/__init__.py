"""The REST API's root: its routers, its OpenAPI document, and the page that shows it."""

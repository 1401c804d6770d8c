"""The REST endpoints for services. Each module has its schemas and its `router`."""

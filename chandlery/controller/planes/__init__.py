"""The data planes that engines run on, and the interface that reconcilers use."""

"""The rules for services that an Open Service Broker provides."""

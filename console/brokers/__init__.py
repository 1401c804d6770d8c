"""Registering and looking after Open Service Brokers, and the provider's presets."""

"""Registers and manages Open Service Brokers, and the provider's presets."""

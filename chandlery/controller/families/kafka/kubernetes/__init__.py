"""Kafka on the Kubernetes data plane."""

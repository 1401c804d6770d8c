"""Access to Kubernetes. No other package imports the `kubernetes` client."""

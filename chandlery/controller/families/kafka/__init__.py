"""Apache Kafka. Only the Kubernetes plane runs it."""

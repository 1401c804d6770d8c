from runtime.families.kafka.kubernetes.workload import Kafka

WORKLOAD = Kafka()

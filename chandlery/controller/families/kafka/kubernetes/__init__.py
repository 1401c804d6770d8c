from chandlery.controller.families.kafka.kubernetes.workload import Kafka

WORKLOAD = Kafka()

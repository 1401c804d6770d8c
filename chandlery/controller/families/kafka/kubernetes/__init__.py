from chandlery.controller.families.kafka.kubernetes.workload import KafkaWorkload

WORKLOAD = KafkaWorkload()

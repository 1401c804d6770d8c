# For the Prometheus Operator: the engines' own metrics, from which charts and warnings are drawn.
# Give it the labels that your Prometheus selects. MySQL and MariaDB bring ServiceMonitors instead.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: chandlery-engines
  namespace: monitoring
spec:
  namespaceSelector: {any: true}
  selector:
    matchLabels: {services.kube-dc.com/managed-by: chandlery}
  podMetricsEndpoints:
    - port: metrics
      relabelings:
        - {action: keep, sourceLabels: [__meta_kubernetes_pod_container_name], regex: postgres|exporter|clickhouse}
    - port: tcp-prometheus # Kafka's

{{- if .Values.metrics.podMonitor }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: chandlery
  namespace: chandlery-system
  labels: {{ toJson .Values.metrics.podMonitorLabels }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: chandlery
  podMetricsEndpoints:
    - port: metrics
{{- end }}

{{- if .Values.networkPolicy.enabled }}
{{- range $process := list "web" "worker" "mirror" "controller" }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "chandlery.metadata" $process | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "chandlery.selector" $process | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: metrics}]
      from: {{ $.Values.networkPolicy.metricsFrom | default (list (dict "namespaceSelector" dict)) | toJson }}
    {{- if eq $process "web" }}
    - ports: [{port: http}]
      {{- with $.Values.networkPolicy.pagesFrom }}
      from: {{ toJson . }}
      {{- end }}
    {{- else if eq $process "controller" }}
    - ports: [{port: telemetry}]
      from:
        - podSelector:
            matchLabels:
              {{- include "chandlery.selector" "web" | nindent 14 }}
    {{- end }}
{{- end }}
{{- end }}

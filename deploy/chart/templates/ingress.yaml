# Only the pages. Metrics are on a port that no Service has.
apiVersion: v1
kind: Service
metadata:
  {{- include "chandlery.metadata" "web" | nindent 2 }}
spec:
  selector:
    {{- include "chandlery.selector" "web" | nindent 4 }}
  ports:
    - {name: http, port: 80, targetPort: http}
{{- if .Values.ingress.enabled }}
{{- $host := include "chandlery.host" . | quote }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "chandlery.metadata" "web" | nindent 2 }}
  annotations: {{ toJson .Values.ingress.annotations }}
spec:
  {{- with .Values.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  tls:
    - hosts: [{{ $host }}]
      {{- with .Values.ingress.tlsSecret }}
      secretName: {{ quote . }}
      {{- end }}
  rules:
    - host: {{ $host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: chandlery-web, port: {name: http}}
{{- end }}

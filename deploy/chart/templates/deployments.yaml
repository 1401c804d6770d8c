{{- range $process := list "web" "worker" "mirror" "controller" }}
{{- $own := get $.Values $process }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "chandlery.metadata" $process | nindent 2 }}
spec:
  replicas: {{ $own.replicas }}
  selector:
    matchLabels:
      {{- include "chandlery.selector" $process | nindent 6 }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    metadata:
      labels:
        {{- include "chandlery.selector" $process | nindent 8 }}
      {{- $scrape := ternary dict (dict "prometheus.io/scrape" "true" "prometheus.io/port" "9090") $.Values.metrics.podMonitor }}
      annotations: {{ merge (deepCopy $.Values.podAnnotations) $scrape | toJson }}
    spec:
      serviceAccountName: chandlery-{{ eq $process "controller" | ternary "controller" "console" }}
      # The worker never calls the cluster.
      automountServiceAccountToken: {{ ne $process "worker" }}
      {{- include "chandlery.pod" $ | nindent 6 }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "chandlery.selector" $process | nindent 14 }}
      containers:
        - name: {{ $process }}
          command: [chandlery, serve, {{ $process }}{{ with $own.dataPlane }}, {{ quote . }}{{ end }}]
          {{- include "chandlery.container" $ | nindent 10 }}
          resources: {{ toJson $own.resources }}
          env:
            {{- include "chandlery.environment" (list $ $process) | nindent 12 }}
          ports:
            - {name: metrics, containerPort: 9090}
            {{- if eq $process "web" }}
            - {name: http, containerPort: 8000}
            {{- else if eq $process "controller" }}
            - {name: telemetry, containerPort: 8001}
            {{- end }}
          startupProbe:
            httpGet: {path: /livez, port: metrics}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /livez, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          {{- if eq $process "web" }}
          readinessProbe:
            httpGet:
              path: /healthz
              port: http
              httpHeaders: [{name: Host, value: localhost}]
            timeoutSeconds: 8
          # Keeps serving until the ingress has learnt that this pod is terminating.
          lifecycle:
            preStop: {sleep: {seconds: 5}}
          {{- end }}
{{- if gt (int $own.replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "chandlery.metadata" $process | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      {{- include "chandlery.selector" $process | nindent 6 }}
{{- end }}
{{- end }}

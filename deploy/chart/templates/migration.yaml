# Helm changes nothing else until this has succeeded.
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "chandlery.metadata" "migration" | nindent 2 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 2
  template:
    metadata:
      labels:
        {{- include "chandlery.selector" "migration" | nindent 8 }}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      {{- include "chandlery.pod" . | nindent 6 }}
      containers:
        - name: migration
          command: [chandlery, manage, migrate, --no-input]
          {{- include "chandlery.container" . | nindent 10 }}
          resources: {{ toJson .Values.migration.resources }}
          env:
            {{- include "chandlery.environment" (list . "migration") | nindent 12 }}

{{- define "chandlery.selector" -}}
app.kubernetes.io/name: chandlery
app.kubernetes.io/component: {{ . }}
{{- end }}

{{- define "chandlery.metadata" -}}
name: chandlery-{{ . }}
namespace: chandlery-system
labels:
  {{- include "chandlery.selector" . | nindent 2 }}
{{- end }}

{{- define "chandlery.host" -}}
{{ (urlParse .Values.url).hostname }}
{{- end }}

{{- /* What every pod has. It meets the restricted Pod Security profile. */}}
{{- define "chandlery.pod" -}}
# Otherwise a Service named chandlery-… would add variables that look like settings.
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  seccompProfile: {type: RuntimeDefault}
imagePullSecrets:
  {{- range .Values.image.pullSecrets }}
  - name: {{ quote . }}
  {{- else }} []
  {{- end }}
nodeSelector: {{ toJson .Values.nodeSelector }}
tolerations: {{ toJson .Values.tolerations }}
volumes:
  - {name: tmp, emptyDir: {}}
  {{- range .Values.extraVolumes }}
  - {{ toJson . }}
  {{- end }}
{{- end }}

{{- define "chandlery.container" -}}
image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
volumeMounts:
  - {name: tmp, mountPath: /tmp}
  {{- range .Values.extraVolumeMounts }}
  - {{ toJson . }}
  {{- end }}
{{- end }}

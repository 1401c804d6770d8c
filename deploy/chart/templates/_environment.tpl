{{- /* Takes a list of the chart's context and a process. The controller gets only one secret. */}}
{{- define "chandlery.environment" -}}
{{- $root := first . }}
{{- $values := $root.Values }}
{{- $settings := dict
  "DEPLOYED" "on"
  "SERVICE_ACCOUNT" "/var/run/secrets/kubernetes.io/serviceaccount"
  "ALLOWED_NETWORKS" (join "," $values.networks.allowed)
  "PROVIDER_NETWORKS" (join "," $values.networks.forProviders)
}}
{{- $secrets := list "TELEMETRY_TOKEN" }}
{{- if ne (last .) "controller" }}
  {{- $secrets = concat $secrets (list "SECRET_KEY" "DATABASE_URL" "BROKER_URL" "EMAIL_URL") }}
  {{- $settings = merge $settings (dict
    "URL" $values.url
    "KUBERNETES_URL" $values.kubernetesApi.url
    "KUBERNETES_CA" $values.kubernetesApi.ca
    "EMAIL_FROM" ($values.mail.from | default (printf "Chandlery <chandlery@%s>" (include "chandlery.host" $root)))
    "OPEN_SIGN_UP" $values.signIn.openSignUp
    "STAFF_SECOND_FACTOR" $values.signIn.staffSecondFactor
    "PROXIES" $values.signIn.proxies
  ) }}
  {{- if $values.oidc.issuer }}
    {{- $secrets = append $secrets "OIDC_CLIENT_SECRET" }}
    {{- $settings = merge $settings (dict
      "OIDC_ISSUER" $values.oidc.issuer
      "OIDC_CLIENT_ID" $values.oidc.clientId
      "OIDC_NAME" $values.oidc.name
      "OIDC_SCOPES" $values.oidc.scopes
      "OIDC_GROUPS_CLAIM" $values.oidc.groupsClaim
      "OIDC_GROUPS" (toJson $values.oidc.groups)
      "OIDC_TRUST_EMAIL" $values.oidc.trustEmail
    ) }}
  {{- end }}
{{- end -}}
- {name: CHANDLERY_POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
- {name: CHANDLERY_POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
{{- range $name, $value := $settings }}
  {{- if toString $value }}
  {{- /* Escapes $, or the kubelet would read $(NAME) as a variable. */}}
- {name: CHANDLERY_{{ $name }}, value: {{ toString $value | replace "$" "$$" | toJson }}}
  {{- end }}
{{- end }}
{{- range $secrets }}
- name: CHANDLERY_{{ . }}
  valueFrom: {secretKeyRef: {name: {{ quote $values.existingSecret }}, key: CHANDLERY_{{ . }}}}
{{- end }}
{{- if ne (last .) "controller" }}
- name: CHANDLERY_SECRET_KEY_FALLBACKS
  valueFrom: {secretKeyRef: {name: {{ quote $values.existingSecret }}, key: CHANDLERY_SECRET_KEY_FALLBACKS, optional: true}}
{{- end }}
{{- range $values.extraEnv }}
- {{ toJson . }}
{{- end }}
{{- end }}

{{- /* sources/ links to deploy/crds, deploy/admission and deploy/rbac, which `chandlery up` installs too. */}}
{{- if ne .Release.Namespace "chandlery-system" }}
  {{- fail "Install with --namespace chandlery-system: the admission policies know Chandlery's ServiceAccounts by that name." }}
{{- end }}
{{- range $folder := list "crds" "admission" "rbac" }}
  {{- $files := $.Files.Glob (printf "sources/%s/*.yaml" $folder) }}
  {{- if not $files }}
    {{- fail (printf "sources/%s is empty. It must be a link to deploy/%s: use the chart in a clone, or one from `helm package`." $folder $folder) }}
  {{- end }}
  {{- range $path, $_ := $files }}
    {{- range $text := regexSplit "(?m)^---$" ($.Files.Get $path) -1 }}
      {{- $object := fromYaml $text }}
      {{- if $object.Error }}
        {{- fail (printf "%s: %s" $path $object.Error) }}
      {{- end }}
      {{- $isNamespace := eq (toString $object.kind) "Namespace" }}
      {{- /* The release's own namespace holds your Secret, and is yours. */}}
      {{- if and $object (not (and $isNamespace (eq $object.metadata.name $.Release.Namespace))) }}
        {{- /* Uninstalling leaves tenants' objects, people's identities, and the rules that guard both. */}}
        {{- /* An aggregated role stays, empty: if deleted, Kubernetes may recreate it without Helm's labels. */}}
        {{- if or $isNamespace (ne $folder "rbac") $object.aggregationRule }}
          {{- $_ := merge $object.metadata (dict "annotations" (dict "helm.sh/resource-policy" "keep")) }}
        {{- end }}
---
{{ toYaml $object }}
      {{- end }}
    {{- end }}
  {{- end }}
{{- end }}

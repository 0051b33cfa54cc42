{{- /* The chart has no manifest of its own. It applies the values to what kustomize built for the scope. */}}
{{- include "memcached-operator.prune" .Values }}
{{- $scope := default "cluster" .Values.scope }}
{{- if and (eq $scope "namespaces") (empty .Values.watchNamespaces) }}
  {{- fail "scope is namespaces, so list them in watchNamespaces" }}
{{- else if and (ne $scope "namespaces") .Values.watchNamespaces }}
  {{- fail "watchNamespaces needs scope: namespaces; set that, or remove the list" }}
{{- end }}

{{- range include "memcached-operator.manifests" (list $ $scope) | splitList "\n---\n" }}
  {{- $object := fromYaml . }}
  {{- if eq $object.kind "CustomResourceDefinition" }}
    {{- /* Deleting a CRD would delete every cache. */}}
    {{- $_ := set $object.metadata.annotations "helm.sh/resource-policy" "keep" }}
  {{- else if eq $object.kind "Deployment" }}
    {{- include "memcached-operator.customize" (list $.Values $object.spec.template) }}
  {{- end }}
  {{- if ne $object.kind "Namespace" }}
---
{{ toYaml $object }}
  {{- end }}
{{- end }}

{{- range $namespace := .Values.watchNamespaces }}
  {{- range include "memcached-operator.manifests" (list $ "access") | splitList "\n---\n" }}
    {{- $object := fromYaml . }}
    {{- $_ := set $object.metadata "namespace" $namespace }}
---
{{ toYaml $object }}
  {{- end }}
{{- end }}

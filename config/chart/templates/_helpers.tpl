{{/* Takes the root and a file's name, and gives its manifests in the release's namespace. */}}
{{- define "memcached-operator.manifests" }}
  {{- $root := first . }}
  {{- $text := $root.Files.Get (printf "manifests/%s.yaml" (last .)) }}
  {{- required "the chart lacks its manifests; install the package that `make chart` writes" $text
    | replace "namespace: memcached-operator-system" (printf "namespace: %q" $root.Release.Namespace) }}
{{- end }}

{{/* Takes the values and the operator's pod spec, which it changes. */}}
{{- define "memcached-operator.customize" }}
  {{- $values := first . }}
  {{- $pod := last . }}
  {{- $manager := first $pod.containers }}

  {{- $_ := set $manager "image" (default $manager.image $values.images.operator) }}
  {{- $_ = set $manager "args" (concat $manager.args $values.extraArgs) }}
  {{- $_ = mergeOverwrite $manager.resources $values.resources }}
  {{- $env := dict
    "RELATED_IMAGE_AGENT" (default $manager.image $values.images.agent)
    "RELATED_IMAGE_MEMCACHED" $values.images.memcached
    "WATCH_NAMESPACE" (join "," $values.watchNamespaces) }}
  {{- range $variable := $manager.env }}
    {{- with get $env $variable.name }}
      {{- $_ = set $variable "value" . }}
    {{- end }}
  {{- end }}

  {{- $_ = set $pod "tolerations" (concat $values.tolerations $pod.tolerations) }}
  {{- $_ = mergeOverwrite $pod.affinity $values.affinity }}
  {{- range $field := list "imagePullSecrets" "nodeSelector" "priorityClassName" }}
    {{- with get $values $field }}
      {{- $_ = set $pod $field . }}
    {{- end }}
  {{- end }}
{{- end }}

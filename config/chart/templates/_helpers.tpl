{{/* Takes the root and a file's name, and gives its manifests in the release's namespace. */}}
{{- define "memcached-operator.manifests" }}
  {{- $root := first . }}
  {{- $text := $root.Files.Get (printf "manifests/%s.yaml" (last .)) }}
  {{- required "the chart lacks its manifests; install the package that `make chart` writes" $text
    | replace "namespace: memcached-operator-system" (printf "namespace: %q" $root.Release.Namespace) }}
{{- end }}

{{/* Removes from a map, at any depth, each key that was written with no value. */}}
{{- define "memcached-operator.prune" }}
  {{- range $key, $value := . }}
    {{- if kindIs "invalid" $value }}
      {{- $_ := unset $ $key }}
    {{- else if kindIs "map" $value }}
      {{- include "memcached-operator.prune" $value }}
    {{- end }}
  {{- end }}
{{- end }}

{{/* Gives a Kubernetes quantity as a plain number. */}}
{{- define "memcached-operator.amount" }}
  {{- $unit := regexFind "[a-zA-Z]*$" (toString .) }}
  {{- $units := dict "" 1 "m" 0.001 "k" 1e3 "M" 1e6 "G" 1e9 "T" 1e12
    "Ki" 1024 "Mi" 1048576 "Gi" 1073741824 "Ti" 1099511627776 }}
  {{- mulf (trimSuffix $unit (toString .)) (get $units $unit) }}
{{- end }}

{{/* Takes the given resources and the shipped ones, which it changes. A shipped amount yields to a given one. */}}
{{- define "memcached-operator.resources" }}
  {{- $given := first . }}
  {{- $all := mergeOverwrite (last .) $given }}
  {{- range $name, $limit := $all.limits }}
    {{- $request := get $all.requests $name | default 0 }}
    {{- if le (include "memcached-operator.amount" $request | float64) (include "memcached-operator.amount" $limit | float64) }}
    {{- else if not (dig "requests" $name "" $given) }}
      {{- $_ := set $all.requests $name $limit }}
    {{- else if not (dig "limits" $name "" $given) }}
      {{- $_ := set $all.limits $name $request }}
    {{- else }}
      {{- fail (printf "resources.requests.%s is %v, above its limit of %v; lower it, or raise the limit" $name $request $limit) }}
    {{- end }}
  {{- end }}
{{- end }}

{{/* Takes the values and the operator's pod template, which it changes. */}}
{{- define "memcached-operator.customize" }}
  {{- $values := first . }}
  {{- $metadata := (last .).metadata }}
  {{- $pod := (last .).spec }}
  {{- $manager := first $pod.containers }}

  {{- range $value, $field := dict "podLabels" "labels" "podAnnotations" "annotations" }}
    {{- range $key, $text := get $values $value | default dict }}
      {{- if and (eq $field "labels") (hasKey $metadata.labels $key) }}
        {{- fail (printf "podLabels has %s, which the chart sets itself; remove it" $key) }}
      {{- end }}
      {{- $_ := set (get $metadata $field) $key (kindIs "string" $text | ternary $text (toJson $text)) }}
    {{- end }}
  {{- end }}

  {{- $_ := set $manager "image" (default $manager.image ($values.images).operator) }}
  {{- $_ = set $manager "args" (concat $manager.args (default list $values.extraArgs)) }}
  {{- include "memcached-operator.resources" (list (default dict $values.resources) $manager.resources) }}
  {{- $env := dict
    "RELATED_IMAGE_AGENT" (default $manager.image ($values.images).agent)
    "RELATED_IMAGE_MEMCACHED" ($values.images).memcached
    "WATCH_NAMESPACE" (join "," $values.watchNamespaces) }}
  {{- range $variable := $manager.env }}
    {{- with get $env $variable.name }}
      {{- $_ = set $variable "value" . }}
    {{- end }}
  {{- end }}

  {{- $_ = set $pod "tolerations" (concat (default list $values.tolerations) $pod.tolerations) }}
  {{- $_ = mergeOverwrite $pod.affinity (default dict $values.affinity) }}
  {{- range $field := list "imagePullSecrets" "nodeSelector" "priorityClassName" }}
    {{- with get $values $field }}
      {{- $_ = set $pod $field . }}
    {{- end }}
  {{- end }}
{{- end }}

# While OLM has conversion off, a typed client reads v1alpha1 with an empty spec. If conversion is back on when it
# writes that object, every field would be reset to its default.
- {op: test, path: /spec/versions/1/name, value: v1alpha1}
- op: add
  path: /spec/versions/1/schema/openAPIV3Schema/x-kubernetes-validations/-
  value:
    rule: >-
      !has(oldSelf.spec) || !has(oldSelf.spec.size) ||
      (has(self.spec) && has(self.spec.size) && has(self.spec.containerPort))
    message: >-
      size and containerPort cannot be removed through v1alpha1; read the object again, or use apiVersion
      cache.example.com/v1

apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  labels:
    app.kubernetes.io/name: memcached-operator
  name: demos.cache.example.com
spec:
  group: cache.example.com
  names:
    kind: Demo
    listKind: DemoList
    plural: demos
    singular: demo
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.serviceState
      name: State
      type: string
    - jsonPath: .spec.targetNamespace
      name: Target
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.expiresAt
      name: Expires
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: |-
          Demo is a throwaway cache for a preview or a CI run. It owns one Memcached, in its own namespace or
          another, and deletes itself when its lifetime ends.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            default: {}
            description: Spec describes the cache. Without it, the cache has one shard
              of 64Mi and lasts an hour.
            properties:
              lifetime:
                default: 1h
                description: |-
                  Lifetime is the time from the Demo's creation until it deletes itself and its cache, such as 90m,
                  1h30m or 2d. It may be changed.
                x-kubernetes-int-or-string: true
                x-kubernetes-validations:
                - message: must be a time above zero in d, h, m and s, such as 90m,
                    1h30m or 2d
                  rule: type(self) == string && self.matches('[1-9]') && self.matches('^([0-9]{1,4}([.][0-9]{1,3})?d)?([0-9]{1,6}([.][0-9]{1,3})?h)?([0-9]{1,6}m)?([0-9]{1,8}s)?$')
              memory:
                default: 64Mi
                description: Memory is the room for items in each shard, from 16Mi
                  to 1Ti.
                x-kubernetes-int-or-string: true
                x-kubernetes-validations:
                - messageExpression: '''%s means %s bytes; write %sMi''.format([self,
                    self, self])'
                  rule: 'type(self) == int ? self <= 0 || self >= 1048576 : !self.matches(''^[1-9][0-9]{0,5}$'')'
                - messageExpression: '''%s means thousandths of a byte; write %sMi''.format([self,
                    self.find(''[0-9]+'')])'
                  rule: type(self) == int || !self.matches('^[0-9]{1,8}m$')
                - message: must be a size such as 512Mi or 1.5Gi, with no space and
                    no B
                  rule: type(self) == int || self.matches('^[0-9]+(m|([.][0-9]+)?([kMGT]|[KMGT]i)?)$')
                - message: must be between 16Mi and 1Ti
                  rule: 'type(self) == int ? (self > 0 && self < 1048576) || (self
                    >= 16777216 && self <= 1099511627776) : self.matches(''^[1-9][0-9]{0,5}$'')
                    || !self.matches(''^[0-9]+([.][0-9]+)?([kMGT]|[KMGT]i)?$|^[0-9]{9,}m$'')
                    || !(quantity(self).isLessThan(quantity(''16Mi'')) || quantity(self).isGreaterThan(quantity(''1Ti'')))'
              name:
                description: Name is the name of the Memcached, by default the Demo's
                  own. It cannot be changed.
                maxLength: 54
                type: string
                x-kubernetes-validations:
                - message: must start with a letter, and have only lower-case letters,
                    digits and hyphens
                  rule: self.matches('^([a-z]([-a-z0-9]*[a-z0-9])?)?$')
              replicas:
                default: 1
                description: Replicas is the number of shards.
                format: int32
                maximum: 256
                minimum: 0
                type: integer
              targetNamespace:
                description: |-
                  TargetNamespace is the namespace of the Memcached, by default the Demo's own. Another namespace
                  must consent with the annotation cache.example.com/allow-demos-from. It cannot be changed.
                maxLength: 63
                type: string
                x-kubernetes-validations:
                - message: 'must be a namespace''s name: lower-case letters, digits
                    and hyphens'
                  rule: self.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?)?$')
            type: object
            x-kubernetes-validations:
            - fieldPath: .name
              message: cannot be changed; make another Demo
              rule: 'has(self.name) && has(oldSelf.name) ? self.name == oldSelf.name
                : (has(self.name) ? size(self.name) : 0) + (has(oldSelf.name) ? size(oldSelf.name)
                : 0) == 0'
            - fieldPath: .targetNamespace
              message: cannot be changed; make another Demo
              rule: 'has(self.targetNamespace) && has(oldSelf.targetNamespace) ? self.targetNamespace
                == oldSelf.targetNamespace : (has(self.targetNamespace) ? size(self.targetNamespace)
                : 0) + (has(oldSelf.targetNamespace) ? size(oldSelf.targetNamespace)
                : 0) == 0'
          status:
            default: {}
            description: Status is what the operator last saw.
            properties:
              conditions:
                description: Conditions are Ready, Reconciling and Stalled.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              expiresAt:
                description: ExpiresAt is when the Demo deletes itself and its cache.
                format: date-time
                type: string
              observedGeneration:
                default: -1
                description: |-
                  ObservedGeneration is the generation that this status describes, or -1 before the operator has
                  seen the object.
                format: int64
                type: integer
              servers:
                description: Servers are the shards' addresses, in shard order.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              serviceState:
                default: PENDING
                description: ServiceState is READY when the cache serves, ERROR when
                  a person must act, and PENDING otherwise.
                enum:
                - PENDING
                - READY
                - ERROR
                type: string
            type: object
        type: object
        x-kubernetes-validations:
        - message: metadata.name cannot be a cache's name, which starts with a letter
            and has at most 54 lower-case letters, digits and hyphens; set spec.name
          rule: (has(self.spec) && has(self.spec.name) && size(self.spec.name) > 0)
            || self.metadata.name.matches('^[a-z]([-a-z0-9]{0,52}[a-z0-9])?$')
    served: true
    storage: true
    subresources:
      status: {}
status:
  acceptedNames:
    kind: ""
    plural: ""
  conditions: null
  storedVersions: null

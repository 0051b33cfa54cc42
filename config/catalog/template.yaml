generateMajorChannels: true
generateMinorChannels: false
schema: olm.semver
stable:
  bundles:
  - image: example.com/memcached-operator-bundle:v0.1.0
  - image: example.com/memcached-operator-bundle:v0.2.0
  - image: example.com/memcached-operator-bundle:v0.3.0

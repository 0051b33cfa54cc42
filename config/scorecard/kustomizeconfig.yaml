# Lets `make bundle` set the tests' images.
images:
  - {kind: Configuration, path: "stages[]/tests[]/image"}

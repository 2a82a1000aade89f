version: v2
modules:
  - path: proto
lint:
  use:
    - STANDARD
  # Their names are the standard's.
  ignore:
    - proto/grpc

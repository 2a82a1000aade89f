version: v2
plugins:
  - local: protoc-gen-es
    out: packages/protocol/src/gen
    opt:
      - target=ts
      - import_extension=ts

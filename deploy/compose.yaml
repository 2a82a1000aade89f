# Watchbill and a trace viewer on a laptop. See docs/images.md.
name: watchbill

services:
  watchbill:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    image: watchbill
    command: [up]
    init: true
    environment:
      WATCHBILL_HOST: 0.0.0.0
      WATCHBILL_DATA: /data
      OTEL_EXPORTER_OTLP_ENDPOINT: http://jaeger:4318
      OTEL_METRICS_EXPORTER: none
      # These are passed on if your shell has them.
      WATCHBILL_TOKEN:
      WATCHBILL_MODE:
      CONSTRUCT_MODEL:
      ANTHROPIC_API_KEY:
      OPENAI_API_KEY:
      DEEPSEEK_API_KEY:
    ports:
      - 127.0.0.1:7420:7420
      - 127.0.0.1:7422:7422
    volumes:
      - data:/data
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt:
      - no-new-privileges
      # Bubblewrap needs a user namespace and a /proc of its own. Without these three, no command runs.
      - seccomp=unconfined
      - apparmor=unconfined
      - systempaths=unconfined
    stop_grace_period: 45s

  jaeger:
    image: jaegertracing/jaeger:2.15.0
    ports:
      - 127.0.0.1:16686:16686

volumes:
  data:

# The services' image (the default target) and the sandbox's. Both take the built checkout: see docs/images.md.
# Any Debian 13 with Node and npm can be the base. The nats-server of Debian 12 is too old.
ARG BASE=node:24-trixie-slim

FROM $BASE AS base
RUN groupadd --gid 10001 watchbill && useradd --uid 10001 --gid 10001 --home-dir /tmp watchbill

FROM base AS sandbox
RUN apt-get update \
 && apt-get install -y --no-install-recommends bash ca-certificates coreutils curl git jq perl procps ripgrep tzdata util-linux \
 && rm -rf /var/lib/apt/lists/*
COPY dist/in-pod.js /opt/watchbill/in-pod.js
USER 10001:10001
ENTRYPOINT []
CMD ["bash"]

FROM base AS services
RUN apt-get update \
 && apt-get install -y --no-install-recommends bubblewrap ca-certificates git nats-server ripgrep util-linux \
 && rm -rf /var/lib/apt/lists/*
WORKDIR /opt/watchbill
COPY package.json package-lock.json ./
RUN npm ci --omit=dev --workspaces=false --ignore-scripts --no-audit --no-fund && rm -rf /root/.npm
COPY bin bin
COPY schemas schemas
COPY spaces spaces
COPY dist dist
# A new volume on /data takes this owner.
RUN ln -s /opt/watchbill/bin/watchbill.js /usr/local/bin/watchbill && install -d -o 10001 -g 10001 /data
WORKDIR /data
USER 10001:10001
ENTRYPOINT ["watchbill"]
CMD ["--help"]

x-hardened: &hardened
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  agent:
    <<: *hardened
    build: .
    init: true
    command: [sleep, infinity]
    mem_limit: 4g
    cpus: 2
    pids_limit: 1024
    tmpfs: [/tmp]
    volumes:
      # Log in once. The login stays in this volume, and the host's own is never handed over.
      - home:/home/node
      - ..:/workspace
      # The host runs what these hold. Cover an agent's settings, such as `.claude`, in the same way.
      - ../.git:/workspace/.git:ro
      - ../.devcontainer:/workspace/.devcontainer:ro
    networks: [inner]
    environment:
      HTTPS_PROXY: http://proxy:3128
      https_proxy: http://proxy:3128
    depends_on: [proxy]

  proxy:
    <<: *hardened
    image: ubuntu/squid
    entrypoint: [squid, -N, -f, /etc/squid/squid.conf]
    user: proxy
    mem_limit: 256m
    cpus: 1
    pids_limit: 64
    configs:
      - {source: allowlist, target: /etc/squid/squid.conf}
    networks: [inner, outer]

networks:
  inner: {internal: true}
  outer: {}

volumes:
  home: {}

configs:
  allowlist: {file: ./squid.conf}

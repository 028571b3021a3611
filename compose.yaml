# Two nodes on PostgreSQL. See docs/guides/nodes.md.
# Beside this file, put config.yaml, and .env with DROVER_TOKEN, POSTGRES_PASSWORD and your model's key.

x-node: &node
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  env_file: .env
  environment:
    DROVER_TOKEN: ${DROVER_TOKEN:?Set it in .env}
    DROVER_DATABASE_URL: postgres://drover:${POSTGRES_PASSWORD:?Set it in .env, to letters and digits}@postgres/drover
  depends_on:
    postgres:
      condition: service_healthy
  configs:
    - source: settings
      target: /drover/config.yaml
  # The sandbox makes namespaces and mounts a /proc of its own, which Docker's defaults forbid.
  security_opt:
    - seccomp=unconfined
    # Ubuntu 24.04 and later need a profile on the host. `drover doctor` prints it.
    - apparmor=${APPARMOR_PROFILE:-unconfined}
    - systempaths=unconfined

services:
  postgres:
    image: postgres:18
    restart: unless-stopped
    environment:
      POSTGRES_USER: drover
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    healthcheck:
      test: ["CMD", "pg_isready", "--host=127.0.0.1", "--username=drover"]
      interval: 2s
      retries: 30
    volumes: ["database:/var/lib/postgresql"]
  one:
    <<: *node
    ports: ["127.0.0.1:7433:7433"]
    volumes: ["one:/drover"]
  two:
    <<: *node
    ports: ["127.0.0.1:7434:7433"]
    volumes: ["two:/drover"]

configs:
  settings:
    file: config.yaml

volumes:
  database:
  one:
  two:

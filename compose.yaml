# One Custody server on PostgreSQL. docs/deployment.md says how to make .env and secrets/master.key first.
name: custody

x-custody: &custody
  build: .
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes: ["keys:/data"]
  secrets: [master-key]

services:
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_DB: custody
      POSTGRES_USER: custody_owner
      POSTGRES_PASSWORD: ${OWNER_PASSWORD:?Set it in .env}
      SERVICE_PASSWORD: ${SERVICE_PASSWORD:?Set it in .env}
      ERASURE_PASSWORD: ${ERASURE_PASSWORD:?Set it in .env}
    configs:
      - source: roles
        target: /docker-entrypoint-initdb.d/roles.sql
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, because the server that runs roles.sql listens only on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=custody_owner, --dbname=custody]
      interval: 2s
      retries: 60

  # Sets up or upgrades the schema and the roles' rights, and then exits. Only this service has the owner's password.
  provision:
    <<: *custody
    command: [provision]
    environment:
      CUSTODY_DATABASE: postgres://custody_owner:${OWNER_PASSWORD}@postgres/custody
      CUSTODY_MASTER_KEY_FILE: /run/secrets/master-key
    depends_on:
      postgres: { condition: service_healthy }

  server:
    <<: *custody
    restart: unless-stopped
    environment:
      CUSTODY_DATABASE: postgres://custody_service:${SERVICE_PASSWORD}@postgres/custody
      CUSTODY_ERASURE_DATABASE: postgres://custody_erasure:${ERASURE_PASSWORD}@postgres/custody
      CUSTODY_MASTER_KEY_FILE: /run/secrets/master-key
      # The port is published on this machine's loopback alone. Before you widen that, give the server a certificate.
      CUSTODY_ALLOW_PLAIN_HTTP: "1"
      CUSTODY_LOG: json
    ports: ["127.0.0.1:4318:4318"]
    stop_grace_period: 1m
    healthcheck:
      test: [CMD, node, -e, "fetch('http://127.0.0.1:4318/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
      interval: 10s
    depends_on:
      provision: { condition: service_completed_successfully }

configs:
  roles:
    content: |
      \getenv service SERVICE_PASSWORD
      \getenv erasure ERASURE_PASSWORD
      CREATE ROLE custody_service LOGIN PASSWORD :'service';
      CREATE ROLE custody_erasure LOGIN PASSWORD :'erasure';

secrets:
  master-key:
    file: secrets/master.key

volumes:
  database:
  keys:

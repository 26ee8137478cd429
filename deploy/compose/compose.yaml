name: paddock

services:
  fleet:
    build:
      context: ../..
      dockerfile: deploy/compose/Dockerfile
    # One ingest for each facility: a named container cannot be scaled, and an update stops it first.
    container_name: paddock-fleet
    deploy:
      replicas: 1
      update_config: { order: stop-first }
      rollback_config: { order: stop-first }
    command: >-
      serve --data /data --facility ${PADDOCK_FACILITIES:-main} --listen 0.0.0.0
      --public-host ${PADDOCK_PUBLIC_HOST:-localhost} --http-port 8080 --mqtt-port 1883
      --published-on ${PADDOCK_LISTEN:-127.0.0.1} ${PADDOCK_OPTIONS:-}
    environment:
      PADDOCK_DATABASE: postgresql://paddock@database/paddock
      PADDOCK_NOTIFY: ${PADDOCK_NOTIFY:-}
      TZ: ${TZ:-UTC}
      PGPASSWORD: ${PADDOCK_DATABASE_PASSWORD:?choose a password for the database}
    ports:
      - ${PADDOCK_LISTEN:-127.0.0.1}:8080:8080
      - ${PADDOCK_LISTEN:-127.0.0.1}:1883:1883
    volumes:
      - data:/data
      - ./tls:/tls:ro
    depends_on:
      database: { condition: service_healthy }
    init: true
    restart: unless-stopped
    stop_grace_period: 60s
    ulimits: { nofile: 65536 }
    logging: &capped { driver: local }

  database:
    # No newer than the pg_dump in the server's image.
    image: postgres:17
    environment:
      POSTGRES_USER: paddock
      POSTGRES_PASSWORD: ${PADDOCK_DATABASE_PASSWORD:?choose a password for the database}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, paddock]
      interval: 5s
    restart: unless-stopped
    logging: *capped

volumes:
  data:
  database:

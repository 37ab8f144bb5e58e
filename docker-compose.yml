# The service, for a deployment. Make its passwords first: deploy/passwords.sh > .env
# docs/operations.md has the rest. tests/cluster runs these commands and settings, without Docker.
name: whosehand

x-whosehand: &whosehand
  build:
    context: .
    dockerfile: deploy/Dockerfile
  restart: unless-stopped
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes: [/tmp] # on disk, not in memory: a worker fetches large scans into it, and keeps its shards there
  logging: &logging
    driver: local

x-settings: &settings
  WHOSEHAND_CATALOGUE_URL: postgresql://whosehand:${POSTGRES_PASSWORD:?run deploy/passwords.sh > .env}@postgres:5432/whosehand
  WHOSEHAND_REDIS_URL: &redis-url redis://:${REDIS_PASSWORD:?run deploy/passwords.sh > .env}@redis:6379/0
  WHOSEHAND_STORE_URL: http://minio:9000/whosehand
  WHOSEHAND_SHARD_FOLDER: /tmp/shards
  WHOSEHAND_STORE_ACCESS_KEY: whosehand
  WHOSEHAND_STORE_SECRET_KEY: ${MINIO_PASSWORD:?run deploy/passwords.sh > .env}

x-servers: &servers
  postgres: { condition: service_healthy }
  redis: { condition: service_healthy }
  minio: { condition: service_started } # its image can be swapped for one that has no curl

x-checks: &checks
  interval: 10s
  timeout: 5s
  retries: 3
  start_period: 60s

services:
  postgres:
    image: ${POSTGRES_IMAGE:-postgres:18}
    command: [postgres, -c, max_connections=300]
    environment:
      POSTGRES_USER: whosehand
      POSTGRES_DB: whosehand
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run deploy/passwords.sh > .env}
      PGDATA: /var/lib/postgresql/18/docker # for any version: images before 18 would put it outside the volume
      POSTGRES_INITDB_ARGS: --encoding=UTF8 --locale=C
    volumes: ["catalogue:/var/lib/postgresql"]
    shm_size: 256mb
    healthcheck:
      <<: *checks
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, whosehand]
    restart: unless-stopped
    logging: *logging

  redis: # it keeps nothing: the catalogue can fill it again
    image: ${REDIS_IMAGE:-redis:8}
    command: [redis-server, --requirepass, "${REDIS_PASSWORD:?run deploy/passwords.sh > .env}", --save, ""]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?run deploy/passwords.sh > .env}
    healthcheck:
      <<: *checks
      test: [CMD, redis-cli, -e, -p, "6379", ping]
    restart: unless-stopped
    logging: *logging

  minio:
    image: ${MINIO_IMAGE:-pgsty/silo:RELEASE.2026-11-12T00-00-00Z}
    command: [server, /data, --address, "0.0.0.0:9000"]
    environment:
      MINIO_ROOT_USER: whosehand
      MINIO_ROOT_PASSWORD: ${MINIO_PASSWORD:?run deploy/passwords.sh > .env}
      MINIO_UPDATE: "off"
      MINIO_BROWSER: "off"
    volumes: ["scans:/data"]
    healthcheck:
      <<: *checks
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:9000/minio/health/cluster"]
    restart: unless-stopped
    logging: *logging

  worker:
    <<: *whosehand
    command: [whosehand, worker, --processes, "1", --alive-file, /tmp/alive]
    environment: *settings
    depends_on: *servers
    deploy:
      replicas: ${WORKERS:-2}
    stop_grace_period: 1m
    healthcheck:
      <<: *checks
      test: [CMD, sh, -c, "find /tmp/alive -mmin -1 | grep -q ."]

  flower:
    <<: *whosehand
    command: [whosehand, flower, --host, 0.0.0.0, --port, "5555"]
    environment:
      WHOSEHAND_REDIS_URL: *redis-url
      WHOSEHAND_FLOWER_PASSWORD: ${FLOWER_PASSWORD:?run deploy/passwords.sh > .env}
    depends_on:
      redis: { condition: service_healthy }
    ports: ["127.0.0.1:${FLOWER_PORT:-5555}:5555"]
    healthcheck:
      <<: *checks
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:5555/healthcheck"]

  intake:
    <<: *whosehand
    command: [whosehand, serve, --host, 0.0.0.0, --port, "8000", --processes, "${INTAKE_PROCESSES:-2}"]
    environment: *settings
    depends_on: *servers
    ports: ["127.0.0.1:${INTAKE_PORT:-8000}:8000"]
    healthcheck:
      <<: *checks
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:8000/readyz"]

volumes:
  catalogue:
  scans:

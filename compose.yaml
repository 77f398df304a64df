# A team's server. docs/server.md says what to put in .env, and how to put a proxy in front.
x-blin: &blin
  build: .
  restart: unless-stopped
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  environment:
    DATABASE_URL: postgres://blin@postgres/blin
    PGPASSWORD: ${POSTGRES_PASSWORD:?Put a long random POSTGRES_PASSWORD in .env}
    REDIS_URL: redis://redis/0
    BLIN_SECRET_KEY: ${BLIN_SECRET_KEY:?Put a long random BLIN_SECRET_KEY in .env}
    BLIN_URL: ${BLIN_URL:-}
    BLIN_HOSTS: ${BLIN_HOSTS:-}
    BLIN_PROXIES: ${BLIN_PROXIES:-}
    BLIN_MAIL_FROM: ${BLIN_MAIL_FROM:-}
    EMAIL_URL: ${EMAIL_URL:-}
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}

x-often: &often
  interval: 10s
  timeout: 10s
  retries: 3
  start_period: 60s

services:
  web:
    <<: *blin
    command: [blin, web, --host, 0.0.0.0]
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["backups:/data"] # for the backup that is taken before an upgrade
    healthcheck:
      <<: *often
      test: [CMD, python, -c, "from urllib.request import urlopen; urlopen('http://127.0.0.1:8000/healthz')"]

  worker:
    <<: *blin
    command: [blin, worker]
    healthcheck:
      <<: *often
      test: [CMD-SHELL, "find /data/worker.alive -mmin -1 | grep -q ."]

  beat:
    <<: *blin
    command: [blin, beat]
    healthcheck:
      <<: *often
      test: [CMD-SHELL, "find /data/beat.alive -mmin -1 | grep -q ."]

  postgres:
    image: postgres:17
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: blin
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Put a long random POSTGRES_PASSWORD in .env}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      <<: *often
      # Over TCP, which the server that sets up a new database does not listen on.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, blin]

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""] # its messages only wake the workers
    healthcheck:
      <<: *often
      test: [CMD, redis-cli, ping]

volumes:
  backups:
  database:

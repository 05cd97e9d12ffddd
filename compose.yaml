# docs/deploying.md walks through this. Settings go in a file .env beside it; docs/configuration.md lists them.
name: signoff

x-signoff: &signoff
  build: .
  # Not as process 1, which ignores the signals that it has no handler for yet.
  init: true
  env_file: .env
  environment:
    SIGNOFF_URL: ${SIGNOFF_URL:?put the address of the site in .env}
    DATABASE_URL: postgres://signoff:${POSTGRES_PASSWORD:?put a password in .env}@postgres:5432/signoff
    REDIS_URL: redis://:${REDIS_PASSWORD:?put a password in .env}@redis:6379/0
    SIGNOFF_DATA_DIR: /data
    SIGNOFF_ALIVE_FILE: /tmp/alive
    SIGNOFF_LOG_FORMAT: ${SIGNOFF_LOG_FORMAT:-json}
    SIGNOFF_LOG_REQUESTS: ${SIGNOFF_LOG_REQUESTS:-true}
    # A proxy on this machine arrives from the gateway of the network below.
    FORWARDED_ALLOW_IPS: ${FORWARDED_ALLOW_IPS:-172.29.71.1}
  # Every process needs the same keys and uploads.
  volumes: ["data:/data"]
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-running: &running
  <<: *signoff
  restart: unless-stopped
  # Longer than a webhook may take, so that a running job finishes.
  stop_grace_period: 45s
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}
  healthcheck:
    test: [CMD-SHELL, 'find "$$SIGNOFF_ALIVE_FILE" -mmin -2 | grep -q .']
    start_period: 60s

services:
  migrate:
    <<: *signoff
    command: [signoff, migrate, --no-input]
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck: {disable: true}

  web:
    <<: *running
    command: [signoff, web, --host, 0.0.0.0, --port, "8000", --processes, "${WEB_PROCESSES:-2}"]
    # For a proxy on this machine, which ends HTTPS.
    ports: ["127.0.0.1:8000:8000"]
    # The image's own test, which asks /health.
    healthcheck:
      start_period: 60s

  worker:
    <<: *running
    command: [celery, -A, config, --quiet, worker]

  # Exactly one.
  beat:
    <<: *running
    command: [celery, -A, config, --quiet, beat]

  postgres:
    image: postgres:15
    user: postgres
    command: [postgres, -c, max_connections=200]
    environment:
      POSTGRES_USER: signoff
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put a password in .env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    shm_size: 256mb
    restart: unless-stopped
    healthcheck:
      # Over TCP, which the server does not answer while it is still being set up.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, signoff]
      interval: 5s
      start_period: 60s

  # It holds wake-ups, live events and request counts: nothing that has to last.
  redis:
    image: redis:7
    user: redis
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?put a password in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?put a password in .env}
    restart: unless-stopped
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 5s

networks:
  default:
    ipam:
      config: [{subnet: 172.29.71.0/24, gateway: 172.29.71.1}]

volumes:
  data:
  postgres:

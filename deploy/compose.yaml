# Two nodes behind nginx. Put SHELLBOARD_SERVER, SHELLBOARD_SECRET_KEY and POSTGRES_PASSWORD in deploy/.env,
# and site.pem and site.key in deploy/tls/. nginx shares the machine's network, so that it sees clients' addresses.
name: shellboard

x-node: &node
  build: { context: .., dockerfile: deploy/Dockerfile }
  restart: unless-stopped
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_started }
  env_file: [{ path: .env, required: false }]  # any other setting
  environment:
    SHELLBOARD_SERVER: ${SHELLBOARD_SERVER:?such as https://example.com/board}
    SHELLBOARD_SECRET_KEY: ${SHELLBOARD_SECRET_KEY:?50 random characters or more}
    SHELLBOARD_TRUSTED_PROXIES: 172.30.0.1
    DATABASE_URL: postgres://postgres:${POSTGRES_PASSWORD:?letters and digits}@postgres/postgres
    REDIS_URL: redis://redis

services:
  node1: { <<: *node, ports: ["127.0.0.1:8421:8420"] }
  node2: { <<: *node, ports: ["127.0.0.1:8422:8420"] }
  worker: { <<: *node, command: celery --app config.celery worker --concurrency 2, healthcheck: { disable: true } }
  beat: { <<: *node, command: celery --app config.celery beat, healthcheck: { disable: true } }
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment: { POSTGRES_PASSWORD: "${POSTGRES_PASSWORD}" }
    healthcheck: { test: pg_isready --host 127.0.0.1, interval: 3s }
    volumes: ["database:/var/lib/postgresql/data"]
  redis:
    image: redis:7
    restart: unless-stopped
    command: redis-server --save ""
  nginx:
    image: nginx:stable
    restart: unless-stopped
    network_mode: host
    volumes: ["./nginx.conf:/etc/nginx/conf.d/default.conf:ro", "./tls:/etc/shellboard:ro"]

networks:
  default:
    ipam: { config: [{ subnet: 172.30.0.0/24, gateway: 172.30.0.1 }] }

volumes:
  database:

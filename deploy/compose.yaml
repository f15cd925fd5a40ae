# Two replicas behind a TLS proxy. docs/deployment.md says what to put in .env and tls/.
name: parloir

services:
  proxy:
    image: nginx:stable-alpine
    ports: ["80:80", "443:443"]
    volumes:
      - ./nginx.conf:/etc/nginx/conf.d/default.conf:ro
      - ./tls:/etc/nginx/tls:ro
    networks: [edge, front]
    depends_on:
      # nginx looks the replicas up as it starts, so it restarts with them.
      app: { condition: service_healthy, restart: true }
    restart: unless-stopped

  app:
    build: { context: .., dockerfile: deploy/Dockerfile }
    deploy: { replicas: 2 }
    init: true
    env_file: .env
    environment:
      PARLOIR_URL: ${PARLOIR_URL:?set it in deploy/.env}
      PARLOIR_TRUSTED_PROXIES: 172.29.80.128/25
      DATABASE_URL: postgres://parloir:${POSTGRES_PASSWORD:?set it in deploy/.env}@postgres/parloir
      REDIS_URL: redis://redis
    networks: [front, back, outbound]
    depends_on:
      postgres: { condition: service_healthy }
      redis: { condition: service_started }
    stop_grace_period: 40s
    restart: unless-stopped

  postgres:
    image: pgvector/pgvector:pg18
    environment:
      POSTGRES_USER: parloir
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
      POSTGRES_INITDB_ARGS: --encoding=UTF8 --locale-provider=builtin --builtin-locale=C.UTF-8
    command: [-c, jit=off, -c, log_min_error_statement=panic, -c, log_error_verbosity=terse]
    volumes: [database:/var/lib/postgresql]
    networks: [back]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=parloir]
      interval: 2s
      retries: 30
    restart: unless-stopped

  redis:
    image: redis:8-alpine
    command: [--save, "", --maxmemory, 64mb, --maxmemory-policy, volatile-ttl]
    networks: [back]
    restart: unless-stopped

networks:
  # The proxy's only way out, so its ports are published here. Without IPv6 on this network, Docker
  # would relay IPv6 visitors over IPv4, and they would all share its gateway's address.
  edge:
    enable_ipv6: true
    ipam:
      config: [{ subnet: "fd6c:9e41:7b20::/64" }]
  # IPv4 alone, as the replicas listen and trust. IPv6 addresses reach them in X-Forwarded-For.
  front:
    internal: true
    # Containers get the upper half, so the gateway, which is the host, is not trusted.
    ipam:
      config: [{ subnet: 172.29.80.0/24, ip_range: 172.29.80.128/25, gateway: 172.29.80.1 }]
  back:
    internal: true
  # The replicas' way to the model, mail and sites.
  outbound: {}

volumes:
  database:

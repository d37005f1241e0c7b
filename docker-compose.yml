# The shop example on PostgreSQL, Kafka and a registry, for trying walmap out. Nothing here is meant to last: the
# registry keeps its schemas in memory, so end it with `docker compose down --volumes`.
#
#   docker compose up --build --wait
#   docker compose exec -T postgres psql -U shop < examples/shop/db/day.sql
#   docker compose exec walmap walmap tail --from-start
name: walmap

services:
  postgres:
    image: postgres:17.6-alpine
    command: [postgres, -c, wal_level=logical, -c, max_slot_wal_keep_size=2GB]
    environment: {POSTGRES_USER: shop, POSTGRES_PASSWORD: shop, POSTGRES_DB: shop}
    volumes:
      - ./examples/shop/db/schema.sql:/docker-entrypoint-initdb.d/1-schema.sql:ro
      - ./examples/shop/db/seed.sql:/docker-entrypoint-initdb.d/2-seed.sql:ro
    ports: ["127.0.0.1:5432:5432"]
    healthcheck: &healthcheck
      # Over TCP, which the server does not take until the scripts above have run.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, shop]
      interval: 3s
      timeout: 20s
      retries: 40

  kafka:
    image: apache/kafka:4.4.0
    environment:
      KAFKA_NODE_ID: 0
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_LISTENERS: INTERNAL://kafka:19092,CONTROLLER://kafka:19093,HOST://0.0.0.0:9092
      KAFKA_ADVERTISED_LISTENERS: INTERNAL://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT,HOST:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 0@kafka:19093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    ports: ["127.0.0.1:9092:9092"]
    healthcheck:
      <<: *healthcheck
      test: [CMD, nc, -z, kafka, "19092"]

  registry:
    image: apicurio/apicurio-registry-mem:2.3.1.Final
    ports: ["127.0.0.1:8081:8080"]
    healthcheck:
      <<: *healthcheck
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:8080/apis/ccompat/v6/subjects"]

  walmap:
    build: .
    command: [run]
    environment:
      DATABASE_URL: postgres://shop:shop@postgres:5432/shop?sslmode=disable
      KAFKA_BROKERS: kafka:19092
      REGISTRY_URL: http://registry:8080/apis/ccompat/v6
      WALMAP_HTTP: 0.0.0.0:9464
      WALMAP_STATE: /var/cache/walmap
    volumes:
      - ./examples/shop:/project:ro
    ports: ["127.0.0.1:9464:9464"]
    depends_on:
      postgres: {condition: service_healthy}
      kafka: {condition: service_healthy}
      registry: {condition: service_healthy}
    healthcheck:
      <<: *healthcheck
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9464/readyz"]

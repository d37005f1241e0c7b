version: 1
name: desk
postgres:
  url: postgres://app:hunter2@${DB_HOST}/${DB_NAME:-app}
kafka:
  brokers: kafka:9092
registry:
  url: http://registry:8081
secrets:
  pii: ${PII_KEY}

version: 1
name: desk
postgres:
  url: postgres://app:hunter2@db/app
secrets:
  pii: ${PII_KEY}
topics:
  tickets: {partitions: 3}

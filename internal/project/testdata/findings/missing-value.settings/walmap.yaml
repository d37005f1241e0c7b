version: 1
name: desk
postgres:
  url: ${EMPTY}
kafka:
  brokers: []
registry:
  url: http://registry:8081
secrets:
  pii: ${EMPTY}

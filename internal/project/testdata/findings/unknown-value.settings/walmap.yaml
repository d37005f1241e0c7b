version: 1
name: desk
postgres:
  url: postgres://app@db/app
kafka:
  brokers: kafka:9092
  sasl: {mechanism: scram-sha512}
registry:
  url: http://registry:8081
  compatibility: ${SECRET}

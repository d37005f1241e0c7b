version: 1
name: desk
postgres:
  url: postgres://app@db/app
kafka:
  brokers: kafka:9092
  flavour: hunter2
  tls: {cafile: ca.pem}
  password=hunter2: x
registry:
  url: http://registry:8081

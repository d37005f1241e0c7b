version: 1
name: desk
postgres:
  url: postgres://app@db/app
kafka:
  brokers: kafka:9092
  sasl: {mechanism: oauthbearer, token: hunter2, client_id: me}
registry:
  url: http://registry:8081
  tls: true
  token: hunter2
  username: me

version: 2
name: Help-Desk
postgres:
  url: postgres://app@db/app
kafka:
  brokers: SSL://kafka:9093
registry:
  url: http://me:12/hunter2@registry
topics:
  out: {partitions: 0, replicas: "${SECRET}"}
http: 9464
max_lag: 30

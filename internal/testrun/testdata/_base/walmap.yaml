version: 1
name: shop
postgres: {url: "${DATABASE_URL}"}
kafka: {brokers: "${KAFKA_BROKERS}", sasl: {mechanism: plain, username: shop, password: "${KAFKA_PASSWORD}"}}
registry: {url: "${REGISTRY_URL}", register: false}
topics:
  orders: {partitions: 4, replicas: 3}

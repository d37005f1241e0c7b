version: 1
name: shop
postgres:
  url: ${DATABASE_URL}
kafka:
  brokers: ["a:9092, b:9092", "${BROKER:-c}"]
  tls: {ca_file: ca.pem, cert_file: me.pem, key_file: me.key, server_name: kafka}
  sasl:
    mechanism: oauthbearer
    token_url: https://login.example.com/token
    client_id: walmap
    client_secret: ${SECRET}
    scopes: [read write]
registry:
  url: https://registry
  username: walmap
  password: 007
  tls: true
  register: false
  compatibility: BACKWARD
topics:
  shop.orders:
    partitions: ${PARTITIONS:-010}
    replicas: 2
    subjects: record
    config: {retention.ms: -1}
secrets:
  pii: $${kept}-${SECRET}
codes:
  flags: {N: no, 010: 007}
state_dir: /var/lib/walmap
http: false
max_lag: 2m

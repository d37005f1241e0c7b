setup: [schema.sql]
tests:
  - name: events of several partitions come in order
    given: CREATE ROLE clerk; INSERT INTO ord DEFAULT VALUES
    when: INSERT INTO ord (cents) SELECT generate_series(3, 7)
    expect: [{key: 3}, {key: 4}, {key: 5}, {key: 6}, {key: 7, topic: orders, headers: {ce_source: /walmap/shop}}]
  - name: rows, sequences, roles and settings are as setup left them
    given: CREATE ROLE clerk
    when: INSERT INTO ord DEFAULT VALUES
    expect: [{key: 2, value: {total: 5}}]

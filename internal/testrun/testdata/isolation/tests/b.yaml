setup: [schema.sql, more.sql]
tests:
  - name: another setup makes the same role
    when: INSERT INTO ord VALUES (1, 9)
    expect: [{key: 1}]

setup: [schema.sql]
tests:
  - name: another value
    when: INSERT INTO ord VALUES (7, 1999)
    expect:
      - contract: shop.Changed
        value: {total: 1888}
  - name: an event too many
    when: INSERT INTO ord VALUES (7, 1999)
    expect: []
  - name: a row error
    when: INSERT INTO ord VALUES (7, NULL)
    expect: [{key: 7}]
  - name: a typo
    when: |
      INSERT INTO ord VALUES (7, 1);
      UPDATE ord SET cent = 2;
    expect: []

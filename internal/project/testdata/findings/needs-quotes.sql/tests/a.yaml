tests:
  - name: json
    given: UPDATE t SET note = 'flat #2'
    when: INSERT INTO t VALUES (1, '{"a": 1}'), (2, NULL)

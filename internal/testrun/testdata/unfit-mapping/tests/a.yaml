setup: [schema.sql]
tests:
  - {name: any, when: SELECT 1, expect: []}

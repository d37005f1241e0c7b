setup: [db/*.sql]
tests:
  - {name: a, when: SELECT 1}

setup: [db/schema.sql]

tests:
  - name: a row that its own transaction deletes is published
    when: |
      BEGIN;
      INSERT INTO outbox VALUES ('6f1c1f0e-3b1a-4c55-9d53-0a1b2c3d4e5f', 'invoice', 'INV-7', 'InvoiceIssued',
                                 '{"amount": 64.90, "due": "2026-04-01"}');
      DELETE FROM outbox WHERE id = '6f1c1f0e-3b1a-4c55-9d53-0a1b2c3d4e5f';
      COMMIT;
    expect:
      - contract: billing.v1.InvoiceIssued
        key: INV-7
        headers: {ce_id: 6f1c1f0e-3b1a-4c55-9d53-0a1b2c3d4e5f}
        value: {invoice: INV-7, amount: "64.90", due_on: "2026-04-01"}

  - name: a type without a contract keeps its payload
    when: INSERT INTO outbox VALUES (gen_random_uuid(), 'invoice', 'INV-7', 'ReminderSent', '{"level":2}')
    expect:
      - contract: billing.v1.UntypedEvent
        value: {type: ReminderSent, payload: '{"level": 2}'}

  - name: what is rolled back is not published
    when: |
      BEGIN;
      INSERT INTO outbox VALUES (gen_random_uuid(), 'invoice', 'INV-8', 'ReminderSent', '{}');
      ROLLBACK;
    expect: []

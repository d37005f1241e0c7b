setup: [db/schema.sql]
tests:
  - name: shipping an order announces it
    given: INSERT INTO orders VALUES (7)
    when: |
      UPDATE orders SET status = 'S';
      DELETE FROM orders;
    expect:
      - contract: shop.v1.Shipped
        topic: shop.orders
        key: "7"
        value: {order_id: 7}
        headers: {origin: web}
      - {key: {number: 7}, value: null}
  - name: expectations come later
    when: SELECT 1

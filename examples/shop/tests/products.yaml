setup: [db/schema.sql, db/seed.sql]

tests:
  - name: a new price comes with the old one
    when: UPDATE erp.itm_mst SET prc_cents = 690 WHERE itm_cd = 'MUG-07'
    expect:
      - contract: shop.catalog.v1.PriceChanged
        key: MUG-07
        value:
          old_price: {amount: "7.50"}
          new_price: {amount: "6.90"}

  - name: what we pay is not published
    when: UPDATE erp.itm_mst SET cst_cents = 150 WHERE itm_cd = 'MUG-07'
    expect: []

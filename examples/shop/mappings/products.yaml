table: erp.itm_mst
topic: shop.products
key: row.itm_cd

# This table logs only its key with an update, so walmap keeps the old values itself.
remember: true

events:
  - contract: shop.catalog.v1.PriceChanged
    on: update
    when: changed(row.prc_cents)
    fields:
      sku: row.itm_cd
      old_price: {amount: old.prc_cents / 100, currency: {$value: EUR}}
      new_price: {amount: row.prc_cents / 100, currency: {$value: EUR}}

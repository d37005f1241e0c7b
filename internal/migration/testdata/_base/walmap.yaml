version: 1
name: shop
postgres: {url: "${DATABASE_URL}"}

version: 1
name: desk

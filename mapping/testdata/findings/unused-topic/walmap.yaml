version: 1
name: desk
topics:
  outt: {partitions: 3}

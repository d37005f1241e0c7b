version: 1
name: desk
topics:
  out: {subjects: topic}

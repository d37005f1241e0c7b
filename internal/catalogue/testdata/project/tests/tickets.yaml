tests:
  - name: a ticket is opened
    when: INSERT INTO tickets DEFAULT VALUES
    expect:
      - contract: desk.v2.Opened
        value: {price: "12.50", note_count: 2, authors: [Ida, null], owner: null}

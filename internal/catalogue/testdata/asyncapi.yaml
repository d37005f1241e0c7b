asyncapi: "3.0.0"
info:
  title: desk events
  version: "9a87645e7f26"
  description: Values are Avro in the Confluent framing, with CloudEvents headers. Read with isolation.level=read_committed.
defaultContentType: application/avro
channels:
  open:
    address: open
    bindings:
      kafka:
        topicConfiguration:
          cleanup.policy:
          - compact
        bindingVersion: "0.5.0"
    messages:
      desk.v1.Opened:
        name: desk.v1.Opened
        title: Opened
        description: 'The current state of each row of public.tickets, and a tombstone once it is gone. Subject: `open-value`.'
        headers:
          $ref: "#/components/schemas/cloudEventsHeaders"
        payload:
          schemaFormat: application/vnd.apache.avro+json;version=1.9.0
          schema:
            type: record
            name: Opened
            namespace: desk.v1
            aliases:
            - Begun
            fields:
            - name: tag
              type: string
        bindings:
          kafka:
            key:
              type: object
              description: 'Avro: desk.Key'
              x-avro-schema:
                type: record
                name: desk.Key
                fields:
                - name: id
                  type: long
            schemaIdLocation: payload
            schemaIdPayloadEncoding: confluent
            bindingVersion: "0.5.0"
  tickets:
    address: tickets
    bindings:
      kafka:
        partitions: 3
        bindingVersion: "0.5.0"
    messages:
      desk.v2.Opened:
        name: desk.v2.Opened
        title: Opened
        summary: "Sent when 1 < 2 & <img id=\"smuggled\"> \U0001F600."
        description: 'When a row of public.tickets is inserted or is read by a load or a backfill. Condition: `` row.title
          != "</script>`" ``. Subject: `tickets-desk.v2.Opened`.'
        headers:
          allOf:
          - $ref: "#/components/schemas/cloudEventsHeaders"
          - type: object
            properties:
              tenant:
                type: string
        payload:
          schemaFormat: application/vnd.apache.avro+json;version=1.9.0
          schema:
            type: record
            name: Opened
            namespace: desk.v2
            doc: "Sent when 1 < 2 & <img id=\"smuggled\"> \U0001F600."
            fields:
            - name: price
              type:
                type: bytes
                logicalType: decimal
                precision: 9
                scale: 2
            - name: urgent
              type:
                type: enum
                name: Answer
                symbols:
                - "YES"
                - "NO"
            - name: note_count
              type: long
              default: 9007199254740993
            - name: authors
              type:
                type: array
                items:
                - "null"
                - string
            - name: last_note
              type:
              - "null"
              - string
              default: null
            - name: thread
              type:
                type: array
                items:
                  type: record
                  name: Note
                  fields:
                  - name: text
                    type: string
                    default: "12:30"
                  - name: replies
                    type:
                      type: array
                      items: desk.v2.Note
                    default: []
            - name: owner
              type:
              - "null"
              - desk.v2.Note
              default: null
            - name: seen
              type:
                type: map
                values:
                  type: long
                  logicalType: timestamp-micros
              default: {}
        bindings:
          kafka:
            key:
              type: string
            schemaIdLocation: payload
            schemaIdPayloadEncoding: confluent
            bindingVersion: "0.5.0"
      desk.v1.Opened:
        name: desk.v1.Opened
        title: Opened
        description: 'When a row of public.tickets is inserted. Subject: `tickets-desk.v1.Opened`.'
        headers:
          $ref: "#/components/schemas/cloudEventsHeaders"
        payload:
          schemaFormat: application/vnd.apache.avro+json;version=1.9.0
          schema:
            type: record
            name: Opened
            namespace: desk.v1
            aliases:
            - Begun
            fields:
            - name: tag
              type: string
        bindings:
          kafka:
            key:
              type: string
            schemaIdLocation: payload
            schemaIdPayloadEncoding: confluent
            bindingVersion: "0.5.0"
operations:
  publish.open:
    action: send
    channel:
      $ref: "#/channels/open"
    messages:
    - $ref: "#/channels/open/messages/desk.v1.Opened"
  publish.tickets:
    action: send
    channel:
      $ref: "#/channels/tickets"
    messages:
    - $ref: "#/channels/tickets/messages/desk.v2.Opened"
    - $ref: "#/channels/tickets/messages/desk.v1.Opened"
components:
  schemas:
    cloudEventsHeaders:
      type: object
      properties:
        ce_type:
          type: string
          description: The contract's full name.
        ce_id:
          type: string
          description: 'Unique to the event, and the same whenever it is sent again: deduplicate on this.'
        ce_sequence:
          type: string
          description: Rises strictly, compared byte by byte, in publishing order.
        ce_time:
          type: string
          description: The time of the commit, or of the start of a load, in RFC 3339.
        ce_snapshot:
          type: string
          description: true on an event made from a row that was already there; otherwise absent.
        ce_source:
          type: string
          description: "/walmap/desk"
        ce_specversion:
          type: string
          description: "1.0"
        content-type:
          type: string
          description: application/avro

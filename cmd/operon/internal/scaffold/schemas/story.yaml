$schema: http://json-schema.org/draft-07/schema#
title: A file of operon stories
type: object
required: [stories]
additionalProperties: false
patternProperties: &ignored {^x-: {}}
properties:
  <<: &setup
    rules: {description: "A bundle, a folder of bundles, builtin:NAME, or a list of them; .. by default."}
    params: {type: object, description: "{name: value}. With several bundles, BUNDLE.name."}
    given: {description: What exists before operon starts.}
    replies: &replies {type: object, description: "Answers to calls, by URL or API path."}
    time: {description: Where the clock starts; 2030-01-01T00:00:00Z by default.}
    namespace: {type: string, description: Of objects that name none.}
  stories:
    type: array
    items:
      type: object
      required: [name, steps]
      additionalProperties: false
      patternProperties: *ignored
      properties:
        <<: *setup
        name: {type: string, description: What the story shows.}
        steps:
          type: array
          items:
            type: object
            additionalProperties: false
            patternProperties: *ignored
            properties:
              name: {type: string, description: A label for failure messages.}
              apply: {description: "Creates or merge-patches objects: a file, a folder, an object, or a list of these."}
              patch: {type: object, description: "{Kind/name: merge patch}."}
              delete: {description: "Kind/name, or a list of them."}
              advance: {type: string, description: Moves the clock by a duration.}
              reload:
                type: object
                description: Swaps the rules or the parameters.
                additionalProperties: false
                properties: {rules: {}, params: {type: object}}
              stop: {enum: [true], description: Stops operon cleanly.}
              restart: {enum: [true], description: "Starts operon again, with empty memory."}
              as: {type: string, description: The user who writes.}
              dryRun: {enum: [true], description: Admits the objects and stores nothing.}
              cascade: {enum: [background, foreground, orphan], description: "What a deletion does to dependents, as in kubectl."}
              cluster: {type: string, description: The server URL of another cluster.}
              version: {type: string, description: "The API version, such as v2, in which patch, expect and assert see objects."}
              request: {description: "{get, user, reply}, or a list: what an Endpoint answers. A reply of null is a request that waits."}
              roundTrip: {description: Objects that must come back the same from every other version of their kind.}
              replies: *replies
              expect: {type: object, description: "{Kind/name: pattern}. null is no such object."}
              result: {description: A pattern for the object as the server answered.}
              refused: {description: Text that the refusal holds.}
              warnings: {description: A text for each of admission's warnings.}
              events: {description: "Patterns for Events, seen as {object, type, reason, message}."}
              records: {description: A pattern for the list of exported records.}
              sink: {type: string, description: Keeps the records of one Sink.}
              writes: {description: "How many write requests operon made, or a pattern for them."}
              outcomes: {type: object, description: "{Kind/name: {step: state}}."}
              assert: {description: "CEL that must be true. It sees object(name), objects(kind) and records."}
              snapshot: {description: "NAME/, NAME or {name, of}. Compares with the folder snapshots/NAME/, or with snapshots/NAME.yaml."}

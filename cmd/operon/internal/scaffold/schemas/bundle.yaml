# Nearly every value may be an expression or a form, so this names and describes keys, and leaves their types to lint.
$schema: http://json-schema.org/draft-07/schema#
title: A document of an operon bundle
definitions:
  watch:
    type: object
    description: The objects to act for.
    required: [apiVersion, kind]
    additionalProperties: false
    properties: &selection
      apiVersion: {description: "v1, GROUP/VERSION, or GROUP/* for the preferred version."}
      kind: {description: "A kind, or \"*\" for every kind of the group."}
      namespace: {description: Only objects in this namespace.}
      name: {description: Only objects of this name.}
      labels: {description: "A label selector: text, a map of labels, or a LabelSelector."}
      fields: {description: A field selector.}
  source:
    type: object
    required: [apiVersion, kind]
    additionalProperties: false
    properties:
      <<: *selection
      description: {type: string}
      $for: &table {type: object, description: Repeats this over constants.}
      when: {description: "While false, the source has no watch and reads as not served."}
      live: {description: "true reads from the API server each time, with no cache."}
      withoutStatus: {description: "true leaves out the status of each object, so that its changes wake nothing."}
      onDemand: {description: "true watches only the objects that are read, and not the whole source."}
  parameter:
    type: object
    required: [type]
    properties:
      type: {enum: [string, integer, number, boolean, array, object]}
      default: {description: A parameter without a default is required.}
      description: {type: string}
      secret: {type: boolean, description: Keeps the value out of messages.}
      enum: {type: array}
      pattern: {type: string}
      minimum: {type: number}
      maximum: {type: number}
      items: {type: object}
  field:
    type: object
    description: An OpenAPI schema, as in a CRD.
    properties:
      type: {enum: [string, integer, number, boolean, array, object]}
      required: {description: "true: objects must have the field."}
      column: {type: string, description: The heading under which kubectl get shows the field.}
      default: {description: What the server fills in.}
      description: {type: string}
      enum: {type: array}
      pattern: {type: string}
      minimum: {type: number}
      maximum: {type: number}
      items: {$ref: "#/definitions/field"}
      properties: {type: object, additionalProperties: {$ref: "#/definitions/field"}}
      additionalProperties: {$ref: "#/definitions/field"}
  filter:
    type: object
    additionalProperties: false
    properties:
      namespace: {description: "A glob, or a list of them."}
      name: {description: "A glob, or a list of them."}
      labels: {description: A label selector.}
      when: {description: A condition on the object.}
  step:
    type: object
    required: [name]
    additionalProperties: false
    properties:
      name: {type: string, description: Later steps read the outcome as steps.NAME.}
      description: {type: string}
      apply: {description: "Keeps children in being: an object, or a list of them."}
      patch: {description: Changes these objects as with says. The change stays.}
      mark: {description: Sets the fields in with on these objects for as long as the step names them.}
      delete: {description: "Deletes these objects, ours or not."}
      call:
        type: object
        description: Asks a subresource or a URL.
        additionalProperties: false
        properties:
          object: {description: The object whose subresource is asked.}
          subresource: {description: "Such as token, scale or proxy/stats/summary."}
          body: {description: "What is sent, as JSON. Without it a subresource gets a GET."}
          url: {description: An HTTP request. It needs allow.}
          method: {description: That of a url; GET by default., examples: [GET, POST, PUT, PATCH, DELETE]}
          headers: {description: Those of a url. A value from a Secret stays masked.}
          every: {description: "A duration in which the same request is made once, and its reply stands."}
          within: {description: A duration that bounds all of the step's calls together.}
          allow: {description: The hosts or CIDRs that url may reach.}
          timeout: {description: A duration; 10s by default.}
          optional: {description: "true: a call that fails does not fail the step."}
          concurrency: {description: How many items run at once; 1 by default.}
      require: {description: Waits until this condition holds.}
      event: {description: "Records a Kubernetes Event: {type, reason, message}."}
      export: {description: "Sends a record, or a list of them, to the sinks."}
      steps: {type: array, description: "A stage: each step comes after the one before.", items: {$ref: "#/definitions/step"}}
      when: {description: The step is off while this is false.}
      forEach: {type: object, description: "Repeats the step: {item: list}."}
      let: &let {type: object, description: "Names for values, each worked out when first read."}
      after: {description: Earlier steps that must be done or off.}
      limit:
        type: object
        description: At most count items with this key run in each period.
        additionalProperties: false
        properties: {key: {}, count: {}, per: {description: A duration.}}
      crossNamespace: {description: true lets the step reach other namespaces and cluster-scoped objects.}
      cluster: {description: "{namespace, name, key} of a Secret that holds another cluster's kubeconfig."}
      update: {description: What happens when the template changes., examples: [apply, never, recreate]}
      initial: {description: "Paths that are set at creation, and then belong to others."}
      keep: {description: "true: operon never deletes the child. It still goes with its parent."}
      retain: {description: "true: the child outlives its parent, and the next parent of that name takes it up."}
      shared: {description: "true: several parents may name the child."}
      adopt: {description: "true: take over an object of that name which nothing controls."}
      with: {description: "The edits of patch, or the fields of mark."}
      wait: {description: "true: delete waits until the objects are gone."}
      gracePeriod: {description: "How long a deleted Pod may take to stop: a duration, or 0."}
      reason: {description: "Why require waits, in one CamelCase word."}
      message: {description: What require waits for.}
      sink: {description: The one Sink to export to.}
anyOf:
  - title: Bundle
    type: object
    required: [kind, name]
    additionalProperties: false
    properties:
      <<: &library
        <<: &document
          apiVersion: {enum: [operon.dev/v1alpha1]}
          description: {type: string}
        sources: {type: object, description: Kinds of object that expressions may read., additionalProperties: {$ref: "#/definitions/source"}}
        let: *let
        defs: &defs {type: object, description: "Functions, written name(a, b): tree."}
        memos: {type: object, description: Defs whose results are kept between passes.}
        public: {type: array, items: {type: string}, description: The lets and defs that other files may use. The rest stay in this file.}
      kind: {enum: [Bundle]}
      name: {type: string, description: A DNS label of at most 40 characters.}
      params: {type: object, description: "The parameters, each an OpenAPI schema.", additionalProperties: {$ref: "#/definitions/parameter"}}
      imports:
        type: array
        description: Folders of Library documents that other bundles use too.
        items:
          type: object
          required: [from, names]
          additionalProperties: false
          properties:
            from: {type: string, description: "The library's path from the bundle's folder, such as ../common."}
            names: {type: array, items: {type: string}, description: "The lets, defs and sources that the bundle uses."}
      when: {description: "While false, the whole bundle is off."}
      rollout:
        type: object
        description: How the bundle's new revisions reach its objects.
        additionalProperties: false
        properties:
          waves: {description: "How far each wave reaches before the last; [1, 10%, 50%] by default."}
          deadline: {description: How long a wave may take to get healthy.}
          canary: {description: A label selector. The parents that match it are the first wave.}
          mayDelete: {description: Kinds whose deletion needs no approval.}
  - title: Library
    type: object
    required: [kind]
    additionalProperties: false
    properties:
      <<: *library
      kind: {enum: [Library]}
  - title: Rule
    type: object
    required: [kind, name]
    additionalProperties: false
    properties:
      <<: &subject
        <<: *document
        $for: *table
        name: {type: string}
        watch: {$ref: "#/definitions/watch"}
        when: {description: "While false, this is off."}
        exclude: {type: array, description: An object that matches any filter is left alone., items: {$ref: "#/definitions/filter"}}
        let: *let
        defs: *defs
      kind: {enum: [Rule]}
      every: {description: A duration between passes.}
      minInterval: {description: How long changes gather before a pass for an object that has not been edited.}
      steps: {type: array, description: "What to do, from top to bottom.", items: {$ref: "#/definitions/step"}}
      finalize: {type: array, description: What to do while the object is being deleted., items: {$ref: "#/definitions/step"}}
      finalizer: {description: The name of the rule's finalizer.}
      status: {description: "Fields of the status: a value replaces, null removes, absent leaves."}
      conditions: {type: object, description: "Conditions by type, each {status, reason, message}."}
      adopt:
        type: object
        description: What a former operator left.
        additionalProperties: false
        properties:
          managers: {description: Its field managers.}
          annotations: {description: Annotations that it wrote.}
          finalizers: {description: Its finalizers on the parent.}
          labels: {description: A selector that its children match.}
      announce: {description: "true records an Event for each object created, changed or deleted."}
      operations: {description: "One pass for each of these events: add, update, delete, tick; or snapshot alone."}
      remember: {description: Kept in memory for the object's next pass as last.}
      serial: {description: "true runs its passes one at a time, each seeing the writes of all before it."}
      priority: {description: "A whole number. In a serial rule, the highest goes first."}
  - title: Endpoint
    type: object
    required: [kind, name, path, reply]
    additionalProperties: false
    properties:
      <<: *document
      $for: *table
      kind: {enum: [Endpoint]}
      name: {type: string}
      when: {description: "A setting. While false, the path is not served."}
      path: {type: string, description: "The path that it answers, such as /api/address."}
      timeout: {type: string, description: "How long a request may wait; 30s by default."}
      let: *let
      defs: *defs
      reply: {description: "{status, body}. While it is absent, the request waits."}
  - title: Admission
    type: object
    required: [kind, name, watch]
    additionalProperties: false
    properties:
      <<: *subject
      kind: {enum: [Admission]}
      operations: {description: "Any of create, update, delete."}
      failurePolicy: {description: What happens when operon is down or an expression fails., examples: [Fail, Ignore]}
      mutate: {description: "An edit or a list of them, starting from self."}
      validate: {description: "A list of {field, message}. Any one refuses the request."}
      warn: {description: "A list of {field, message} that does not refuse."}
      serial: {description: "While true, requests are mutated one at a time."}
  - title: Overlay
    type: object
    required: [kind, name, bundle, target]
    additionalProperties: false
    properties:
      <<: *document
      $for: *table
      kind: {enum: [Overlay]}
      name: {type: string}
      bundle: {description: The bundle whose children it changes.}
      target:
        type: object
        description: Picks children as that bundle renders them.
        required: [kind]
        additionalProperties: false
        properties:
          kind: {description: "A kind, such as StatefulSet."}
          name: {description: "A glob, or a list of them."}
          labels: {description: A label selector.}
      when: {description: "A condition on the child, it, and its parent, self."}
      with: {description: "Edits, made before the child is written."}
      omit: {description: "true leaves the children out."}
  - title: Conversion
    type: object
    required: [kind, name, hub, versions]
    additionalProperties: false
    properties:
      <<: *document
      $for: *table
      kind: {enum: [Conversion]}
      name: {type: string, description: "The name of the CRD, such as widgets.example.com."}
      when: {description: "A constant. While false, operon does not convert the kind."}
      hub: {type: string, description: The version through which all others convert.}
      let: *let
      defs: *defs
      versions:
        type: object
        description: The other versions, by name.
        additionalProperties:
          type: object
          additionalProperties: false
          properties:
            fromHub: {description: Edits that make this version of an object in the hub version.}
            toHub: {description: Edits that make the hub version of an object in this version.}
  - title: Sink
    type: object
    required: [kind, name]
    additionalProperties: false
    properties:
      <<: *document
      $for: *table
      kind: {enum: [Sink]}
      name: {type: string}
      when: {description: "While false, records are discarded."}
      file: {description: "A path, or - for standard output."}
      url: {description: Where batches are posted.}
      headers: {description: A map of HTTP headers.}
      gzip: {description: true compresses the body.}
      timeout: {description: A duration.}
      body: {description: "The request's body, a tree over records."}
      batchSize: {description: 500 records by default.}
      flushAfter: {description: 1s by default.}
      buffer: {description: "How many records may wait; 100,000 by default."}
      senders: {description: Requests in flight; 4 by default.}
      optIn: {description: "true: the sink gets only the records of steps that name it."}
      retry: {description: "false: a batch is tried once, and no loss is made up for."}
      snapshotStream:
        type: object
        description: Sends each snapshot as one client stream of the Connect protocol.
        required: [url]
        additionalProperties: false
        properties:
          url: {description: The procedure.}
          message: {description: "The message for a record, a tree over record."}
          missing: {description: "The UIDs of the objects that the receiver lacks, a tree over reply."}
  - title: API
    type: object
    required: [kind, name, group]
    additionalProperties: false
    properties:
      <<: *document
      kind: {enum: [API]}
      name: {type: string, description: "The kind of its objects, such as WebApp."}
      group: {type: string, description: "A domain of yours, such as shop.example.com."}
      version: {type: string, description: v1 by default.}
      scope: {examples: [Namespaced, Cluster]}
      plural: {type: string, description: By default the name in lower case with an English plural ending.}
      shortNames: {description: Short names for kubectl.}
      spec: {type: object, description: The fields that users write., additionalProperties: {$ref: "#/definitions/field"}}
      status: {type: object, description: "The fields that rules write, besides conditions.", additionalProperties: {$ref: "#/definitions/field"}}
  - title: CustomResourceDefinition
    type: object
    required: [kind]
    properties:
      kind: {enum: [CustomResourceDefinition]}

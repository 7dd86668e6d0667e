openapi: 3.1.0
info:
  title: skillreg's additions to Agent Registry
  version: v1
  license: { name: Apache-2.0, identifier: Apache-2.0 }
  description: >-
    The server speaks Google's Agent Registry at /v1 and /v1alpha, and Google's Skill Registry at
    /v1beta1, as their discovery documents describe them. This document describes what it adds to
    the first: extra fields on Google's messages, and extra methods. Besides these, every method
    that changes a skill takes the parameter `etag`, `undoes` with the history entry that it helps to undo,
    and `copied` if it repeats a decision from another
    registry, which a later copy may then reverse; `updateMask` takes `labels`, `labels.KEY`,
    `deprecationReason` and `replacedBy`; and `filter` takes `publisher` and `labels.KEY`.
    Later releases may add fields and enum values, which a client should accept.
servers:
  - url: /v1/projects/{project}/locations/{location}
    variables: { project: { default: local }, location: { default: global } }
security: [{ token: [] }]
paths:
  /skills/{skill}:publish:
    post:
      summary: Make a skill or add a revision, whichever is needed
      description: Without `serve` the revision waits for review. Content that the skill has may add none, and undoes no decision.
      parameters:
        - $ref: "#/components/parameters/skill"
        - $ref: "#/components/parameters/etag"
        - $ref: "#/components/parameters/requestId"
        - { name: asStored, in: query, schema: { type: boolean }, description: It comes from another registry and keeps its content digest }
        - { name: restore, in: query, schema: { type: boolean }, description: A deletion of this content does not stand against its release }
        - { name: release, in: query, schema: { type: boolean }, description: Release it at once as Google's methods do }
        - { name: origin, in: query, schema: { type: string }, description: An Origin as JSON }
      requestBody: &upload
        content:
          application/json:
            schema:
              type: object
              required: [archiveContent]
              properties:
                archiveContent: { type: string, contentEncoding: base64 }
                skillRevisionId: { type: string }
                serve: { type: boolean, description: Make it the default and activate the skill }
                mustExist: { type: boolean, description: Refuse unless the skill exists or (false) does not }
                alwaysRevise: { type: boolean, description: Add a revision even for equal content }
                allowFindings: { type: boolean, description: Exempt it from the scan; that takes the admin role on the project }
                refuseFindings: { type: boolean, description: Fail if the scan would keep it from being served }
                draft: { type: boolean, description: A new skill starts as a DRAFT }
                scanningPolicy: { enum: [ENABLED_BLOCKING, ENABLED_NONBLOCKING, DISABLED], description: For a new skill }
                removeLabels: { type: array, items: { type: string } }
                replaceLabels: { type: boolean, description: Remove every label that is not being set }
                displayName: { type: string }
                description: { type: string }
                labels: { $ref: "#/components/schemas/Strings" }
      responses: { "200": { $ref: "#/components/responses/Operation" } }
  /skills/{skill}:rehearse:
    post:
      summary: The operation that `:publish` would be, with the same refusals. Nothing is kept
      parameters: [$ref: "#/components/parameters/skill"]
      requestBody: *upload
      responses: { "200": { $ref: "#/components/responses/Operation" } }
  /skills/{skill}:rollback:
    post:
      summary: Return to the previous default revision
      parameters: [$ref: "#/components/parameters/skill", $ref: "#/components/parameters/etag", $ref: "#/components/parameters/requestId"]
      responses: { "200": { $ref: "#/components/responses/Operation" } }
  /skills/{skill}/revisions/{revision}:decide:
    post:
      summary: Approve, reject or withdraw a revision, or send it back to review
      parameters:
        - $ref: "#/components/parameters/skill"
        - { name: revision, in: path, required: true, schema: { type: string } }
        - $ref: "#/components/parameters/etag"
        - $ref: "#/components/parameters/requestId"
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [release]
              properties:
                release: { $ref: "#/components/schemas/Release" }
                reason: { type: string, description: Required to reject or withdraw }
                serve: { type: boolean, description: With a release; make it the default and activate the skill }
                rolledBack: { type: boolean, description: With a release; it counts as rolled back }
      responses: { "200": { $ref: "#/components/responses/Operation" } }
  /skills/{skill}:undelete:
    post:
      summary: Bring a skill, or one revision, back from the bin
      parameters: &whole-or-one
        - $ref: "#/components/parameters/skill"
        - { name: revision, in: query, schema: { type: string } }
        - $ref: "#/components/parameters/requestId"
      responses: { "200": { $ref: "#/components/responses/Operation" } }
  /skills/{skill}:purge:
    post:
      summary: Erase a skill, or one revision, whether or not it lies in the bin
      parameters: *whole-or-one
      responses: { "200": { $ref: "#/components/responses/Operation" } }
  /review:
    get:
      summary: Whether the project keeps people from releasing their own uploads
      responses: &rule
        "200":
          description: The rule
          content: &rule-body
            application/json:
              schema: { type: object, properties: { required: { type: boolean } } }
    put:
      summary: Set that; it takes the admin role
      requestBody: { content: *rule-body }
      responses: *rule
  /review/waiting:
    get:
      summary: The revisions that wait for review, by skill
      parameters: &paging [$ref: "#/components/parameters/pageSize", $ref: "#/components/parameters/pageToken"]
      responses:
        "200":
          description: A page
          content:
            application/json:
              schema:
                type: object
                properties:
                  skillRevisions: { type: array, items: { $ref: "#/components/schemas/SkillRevision" } }
                  nextPageToken: { type: string }
  /sources:
    get:
      summary: The places in git that this scope follows. Only clients fetch them
      parameters: *paging
      responses:
        "200":
          description: A page
          content:
            application/json:
              schema:
                type: object
                properties:
                  entries: { type: array, items: { $ref: "#/components/schemas/Source" } }
                  nextPageToken: { type: string }
    post:
      summary: Adds a source, or replaces one whose pullTime is still the one given
      requestBody: { content: { application/json: { schema: { $ref: "#/components/schemas/Source" } } } }
      responses: { "200": { description: An object with its id } }
  /sources/{source}:
    delete:
      summary: Stops following a source. Its skills stay
      parameters: [{ name: source, in: path, required: true, schema: { type: string }, description: The id that `sources --json` gives }]
      responses: { "200": { description: An object with its id } }
  /bin:
    get:
      summary: What was deleted in the last 30 days, newest first
      parameters: *paging
      responses:
        "200":
          description: A page
          content:
            application/json:
              schema:
                type: object
                properties:
                  entries: { type: array, items: { $ref: "#/components/schemas/Binned" } }
                  nextPageToken: { type: string }
  /usage:
    get:
      summary: The fetches of the last 90 days, by skill, day, revision and token
      parameters:
        - { name: skill, in: query, schema: { type: string } }
        - $ref: "#/components/parameters/pageSize"
        - $ref: "#/components/parameters/pageToken"
      responses: &usage
        "200":
          description: A page
          content:
            application/json:
              schema:
                type: object
                properties:
                  entries: { type: array, items: { $ref: "#/components/schemas/Usage" } }
                  nextPageToken: { type: string }
  /usage:totals:
    get:
      summary: The same, summed for each skill; an entry has only `skill` and `fetches`
      parameters: *paging
      responses: *usage
  /skills:grep:
    post:
      summary: The lines with some text, in the default revisions that the caller may read
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [text]
              properties:
                text: { type: string, maxLength: 256 }
                ignoreCase: { type: boolean }
                filter: { type: string }
                limit: { type: integer, default: 200, maximum: 10000 }
                after: { type: string, description: The `next` of an earlier reply }
      responses:
        "200":
          description: What was found in about two seconds
          content:
            application/json:
              schema:
                type: object
                properties:
                  lines: { type: array, description: "Each has `skill`, `revision`, `file`, `line` and `text`" }
                  isCut: { type: boolean, description: There are more lines than the limit }
                  next: { type: string, description: Set if the time ran out }
                  skipped: { type: array, description: What was too large or damaged }
  /skills:similar:
    post:
      summary: A draft's near-duplicates, and the skills whose descriptions compete with it
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                draft: { $ref: "#/components/schemas/Draft" }
      responses:
        "200":
          description: At most 20, the closest first
          content:
            application/json:
              schema:
                type: object
                properties:
                  neighbours: { type: array, description: "Each has `id`, `state`, `description`, `isDuplicate`, `textPercent` and `descriptionPercent`" }
  /skills:rank:
    post:
      summary: Where a draft would come in a search for each prompt
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                draft: { $ref: "#/components/schemas/Draft" }
                prompts: { type: array, maxItems: 50, items: { type: string } }
      responses:
        "200":
          description: It also has `ranking`, `rankingError` and `notEmbedded`, as a search does
          content:
            application/json:
              schema:
                type: object
                properties:
                  standings: { type: array, description: "For each prompt, `rank` (null below 100) and the first three skills `above` it" }
  /skills/{skill}:fetch:
    get:
      summary: A skill, one of its revisions and that revision's archive, in one reply
      parameters:
        - $ref: "#/components/parameters/skill"
        - { name: revision, in: query, schema: { type: string }, description: The default if absent }
        - { name: inspect, in: query, schema: { type: boolean }, description: Also if it is not served; that takes the user role or being its uploader }
        - { name: released, in: query, schema: { type: boolean }, description: Never one that waits; not even for its uploader }
        - { name: listing, in: query, schema: { type: boolean }, description: As `released`; it does not count as a fetch }
      responses:
        "200":
          description: The three
          content:
            application/json:
              schema:
                type: object
                properties:
                  skill: { $ref: "#/components/schemas/Skill" }
                  revision: { $ref: "#/components/schemas/SkillRevision" }
                  archiveContent: { type: string, contentEncoding: base64 }
  /skills:summaries:
    get:
      summary: The catalogue in its lightest form, up to 10,000 skills a page
      parameters: [$ref: "#/components/parameters/named", $ref: "#/components/parameters/pageSize", $ref: "#/components/parameters/pageToken"]
      responses:
        "200":
          description: A page
          content:
            application/json:
              schema:
                type: object
                properties:
                  skills: { type: array, items: { $ref: "#/components/schemas/Summary" } }
                  nextPageToken: { type: string }
  /changes:
    get:
      summary: The skills that changed after a sequence number
      parameters:
        - { name: after, in: query, schema: { type: integer }, description: If absent the reply has only the number to start from }
        - $ref: "#/components/parameters/named"
      responses:
        "200":
          description: A stretch of the feed
          content:
            application/json:
              schema:
                type: object
                properties:
                  sequence: { type: string, description: Where to go on from }
                  skills:
                    type: array
                    items:
                      description: An ID with the skill as it is now, or with null if it is gone
                      type: array
                      prefixItems: [{ type: string }, { oneOf: [$ref: "#/components/schemas/Summary", { type: "null" }] }]
                  more: { type: boolean }
                  reload: { type: boolean, description: Something changed that cannot be named; list again }
                  onlyReads: { type: boolean, description: The caller may change nothing in this scope }
  /history:
    get:
      summary: Who changed what, newest first
      parameters:
        - { name: skill, in: query, schema: { type: string } }
        - $ref: "#/components/parameters/pageSize"
        - $ref: "#/components/parameters/pageToken"
      responses:
        "200":
          description: A page
          content:
            application/json:
              schema:
                type: object
                properties:
                  entries: { type: array, items: { $ref: "#/components/schemas/HistoryEntry" } }
                  nextPageToken: { type: string }
  /tokens:
    get:
      summary: The project's tokens
      responses:
        "200":
          description: A page
          content:
            application/json:
              schema:
                type: object
                properties:
                  tokens: { type: array, items: { $ref: "#/components/schemas/Token" } }
                  nextPageToken: { type: string }
    post:
      summary: Make a token; only this reply has its secret
      parameters: [{ name: tokenId, in: query, required: true, schema: { type: string } }]
      requestBody: { content: { application/json: { schema: { $ref: "#/components/schemas/Token" } } } }
      responses:
        "200":
          description: The token
          content: { application/json: { schema: { $ref: "#/components/schemas/Token" } } }
  /tokens/{token}:
    delete:
      summary: Revoke a token
      parameters: [{ name: token, in: path, required: true, schema: { type: string } }]
      responses: { "200": { description: It is revoked } }
components:
  securitySchemes:
    token: { type: http, scheme: bearer }
  parameters:
    named: { name: named, in: query, schema: { type: boolean }, description: Each summary is an object and has more fields }
    skill: { name: skill, in: path, required: true, schema: { type: string }, description: The full ID }
    etag: { name: etag, in: query, schema: { type: string }, description: Refuse with ABORTED unless the skill has this etag; 0 is that of a missing skill }
    requestId: { name: requestId, in: query, schema: { type: string }, description: A repeat returns the first operation }
    pageSize: { name: pageSize, in: query, schema: { type: integer } }
    pageToken: { name: pageToken, in: query, schema: { type: string } }
  responses:
    Operation:
      description: Google's Operation, whose response is the Skill
      content:
        application/json:
          schema: { type: object, properties: { metadata: { $ref: "#/components/schemas/OperationMetadata" } } }
  schemas:
    Strings: { type: object, additionalProperties: { type: string } }
    Skill:
      description: The fields added to Google's Skill
      type: object
      properties:
        etag: { type: string }
        labels: { $ref: "#/components/schemas/Strings" }
        deprecationReason: { type: string }
        customDisplayName: { type: boolean, description: It was set and does not follow the front matter }
        customDescription: { type: boolean }
        earlierDefaultRevisions: { type: array, items: { type: string }, description: Where rollbacks lead; the next is last }
        defaultRevisionFindingCount: { type: integer }
        defaultRevisionIsFlagged: { type: boolean, description: The blocking policy would block it }
        defaultRevisionSizeBytes: { type: integer }
        defaultRevisionCounts: { $ref: "#/components/schemas/Counts" }
        updatedBy: { type: string, description: Who made the last change other than to its policy }
        replacedBy: { type: string, description: The ID of the skill to use in place of this deprecated one }
        disabled: { $ref: "#/components/schemas/Decision", description: Absent on a skill that is served or never was }
        waitingRevisionCount: { type: integer }
        sourceRepository: { type: string, description: That of the latest default revision that had an origin }
    SkillRevision:
      description: The fields added to Google's SkillRevision
      type: object
      properties:
        contentDigest: { type: string }
        author: { type: string }
        counts: { $ref: "#/components/schemas/Counts" }
        scanFindings: { $ref: "#/components/schemas/Explanation/properties/findings" }
        findingsAllowed: { type: boolean, description: An admin exempted it from blocking }
        number: { type: integer, description: Its place among the skill's revisions }
        release: { $ref: "#/components/schemas/Release" }
        decision: { $ref: "#/components/schemas/Decision", description: The last one about its release }
        rolledBack: { $ref: "#/components/schemas/Decision" }
        objection: { type: string, description: Someone has taken back this content before }
        origin: { $ref: "#/components/schemas/Origin" }
    Source:
      type: object
      properties:
        origin: { $ref: "#/components/schemas/Origin" }
        adaptation: { type: object, properties: { prefix: { type: [string, "null"] }, fixes: { type: boolean } } }
        skills: { type: object, description: By skill ID its path and the number of the revision that was imported }
        declined: { type: array, items: { type: string }, description: The paths of skills that were not taken }
        news: { type: array, items: { $ref: "#/components/schemas/Strings" } }
        addedBy: { type: string }
        pullTime: { type: string, format: date-time }
    Origin:
      type: object
      properties:
        url: { type: string, description: It has no password }
        ref: { type: [string, "null"] }
        commit: { type: [string, "null"] }
        source: { type: string, description: The id of the source if it was imported or pulled }
        path: { type: string }
    Release:
      enum: [waiting, released, rejected, withdrawn]
    Decision:
      type: object
      properties:
        by: { type: string }
        time: { type: string, format: date-time }
        reason: { type: string }
        isCopied: { type: boolean }
    Binned:
      type: object
      properties:
        skill: { type: string }
        revision: { type: [string, "null"], description: Null if the whole skill was deleted }
        sequence: { type: integer }
        deletedBy: { type: string }
        deleteTime: { type: string, format: date-time }
    Usage:
      type: object
      properties:
        skill: { type: string }
        day: { type: string, format: date }
        revision: { type: string }
        token: { type: string }
        fetches: { type: integer }
    Draft:
      description: The text of a skill. Nothing of it is stored
      type: object
      properties:
        skill: { type: string, description: The ID of the skill whose place it takes }
        name: { type: string }
        description: { type: string }
        body: { type: string }
    Publisher:
      description: The field added to Google's Publisher
      type: object
      properties:
        skillCount: { type: integer }
    SearchSkillsResponse:
      description: The fields added to Google's SearchSkillsResponse
      type: object
      properties:
        ranking: { enum: [keywords, words, meaning], description: It is words while no model is installed }
        rankingError: { type: object, description: A Status that says why the model could not be used }
        notEmbedded: { type: integer, description: How many skills the model has yet to read }
        fitsPoorly: { type: boolean, description: Even the best results are not much like the query }
    OperationMetadata:
      description: The fields added to Google's OperationMetadata
      type: object
      properties:
        actor: { type: string }
        effect: { $ref: "#/components/schemas/Effect" }
        withheld: { type: object, description: A Status that says why an upload was not served or released }
        skill: { $ref: "#/components/schemas/Skill", description: Unless it is the response }
        revision: { $ref: "#/components/schemas/SkillRevision", description: Unless it is the response }
    Explanation:
      description: An entry in an error's details, with the @type type.googleapis.com/skillreg.Explanation
      type: object
      properties:
        hint: { type: [string, "null"] }
        withdrawn: { type: boolean, description: The revision was withdrawn; whoever has it should remove it }
        findings:
          type: array
          items:
            type: object
            properties:
              rule: { type: string }
              severity: { enum: [error, warning, note] }
              message: { type: string }
              hint: { type: [string, "null"] }
              file: { type: [string, "null"] }
              position: { type: [object, "null"], description: Its line and column and an excerpt }
    Effect:
      enum: [created, revised, updated, rolled-back, released, rejected, withdrawn, reopened, revision-deleted, deleted, undeleted, purged, access-changed, unchanged]
    Counts:
      type: object
      properties:
        tokens: { type: integer, description: An estimate for SKILL.md }
        scripts: { type: integer }
        warnings: { type: integer, description: The validator's warnings and the scan's findings }
    Summary:
      description: An object with `named`, and otherwise an array of its first six fields
      type: [object, array]
      properties:
        id: { type: string }
        publisher: { type: string }
        state: { type: string }
        defaultRevision: { type: [string, "null"] }
        previousDefaultRevision: { type: [string, "null"] }
        etag: { type: integer }
        updateTime: { type: string, format: date-time }
        updatedBy: { type: string }
        sizeBytes: { type: integer }
        counts: { $ref: "#/components/schemas/Counts" }
        labels: { type: object, additionalProperties: { type: string } }
        waiting: { type: integer }
      prefixItems:
        - { title: id, type: string }
        - { title: publisher, type: string }
        - { title: state, type: string }
        - { title: defaultRevision, type: [string, "null"] }
        - { title: previousDefaultRevision, type: [string, "null"] }
        - { title: etag, type: integer }
    HistoryEntry:
      type: object
      properties:
        sequence: { type: string }
        time: { type: string, format: date-time }
        actor: { type: string }
        effect: { $ref: "#/components/schemas/Effect" }
        kind: { enum: [skill, agent, token, project] }
        subject: { type: string }
        revision: { type: [string, "null"] }
        before: { $ref: "#/components/schemas/Strings" }
        after: { $ref: "#/components/schemas/Strings" }
    Token:
      type: object
      properties:
        name: { type: string, readOnly: true }
        role: { enum: [viewer, proposer, user, editor, admin] }
        link: { type: boolean, description: In place of a role; it works in a URL and reads served skills }
        createTime: { type: string, format: date-time, readOnly: true }
        expireTime: { type: string, format: date-time }
        lastUseTime: { type: string, format: date-time, readOnly: true }
        secret: { type: string, readOnly: true }

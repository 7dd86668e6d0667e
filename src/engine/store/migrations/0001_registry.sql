-- {KEY} is text that sorts by bytes, and {BYTES} is the database's type for a blob.
-- Times are microseconds since 1970. `scope` is PROJECT/LOCATION, or '' for first-party skills.
-- A `record` is the whole resource as JSON; the columns beside it repeat what queries need.

-- One row. Every write updates it first, which orders writers on both databases.
CREATE TABLE registry (
    sequence BIGINT NOT NULL,
    bundled_edition BIGINT NOT NULL,
    -- Random, and renewed by a restore, so that nothing takes another registry's feed for its own.
    identity BIGINT NOT NULL
);
INSERT INTO registry (sequence, bundled_edition, identity) VALUES (0, 0, 0);

CREATE TABLE skills (
    scope {KEY} NOT NULL,
    id {KEY} NOT NULL,
    publisher {KEY} NOT NULL,
    state TEXT NOT NULL,
    default_revision TEXT,
    previous_default TEXT,
    etag BIGINT NOT NULL,
    create_time BIGINT NOT NULL,
    update_time BIGINT NOT NULL,
    display_name {KEY} NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (scope, id)
);
CREATE INDEX skills_by_publisher ON skills (scope, publisher, id);
CREATE INDEX skills_not_active ON skills (scope, state, id) WHERE state <> 'ACTIVE';

-- Labels, metadata and grants, for filters.
CREATE TABLE facets (
    scope {KEY} NOT NULL,
    skill {KEY} NOT NULL,
    name {KEY} NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (scope, skill, name)
);
CREATE INDEX facets_by_name ON facets (scope, name, skill);

-- A deleted revision keeps its row, without `sha256` and `record`, so its ID is never used again.
CREATE TABLE revisions (
    scope {KEY} NOT NULL,
    skill {KEY} NOT NULL,
    number BIGINT NOT NULL,
    id {KEY} NOT NULL,
    sha256 {KEY},
    findings BIGINT NOT NULL,
    record TEXT,
    PRIMARY KEY (scope, skill, number),
    UNIQUE (scope, skill, id)
);
CREATE INDEX revisions_by_archive ON revisions (sha256);

CREATE TABLE archives (
    sha256 {KEY} PRIMARY KEY,
    bytes {BYTES} NOT NULL
);

CREATE TABLE history (
    sequence {SEQUENCE} PRIMARY KEY,
    scope {KEY} NOT NULL,
    kind TEXT NOT NULL,
    subject {KEY} NOT NULL,
    revision TEXT,
    time BIGINT NOT NULL,
    actor TEXT NOT NULL,
    effect TEXT NOT NULL,
    fields_before TEXT NOT NULL,
    fields_after TEXT NOT NULL
);
CREATE INDEX history_by_subject ON history (scope, subject, sequence);

CREATE TABLE operations (
    sequence {SEQUENCE} PRIMARY KEY,
    scope {KEY} NOT NULL,
    id {KEY} NOT NULL UNIQUE,
    request_id {KEY},
    verb TEXT NOT NULL,
    skill TEXT NOT NULL,
    actor TEXT NOT NULL,
    create_time BIGINT NOT NULL,
    end_time BIGINT,
    result TEXT
);
CREATE UNIQUE INDEX operations_by_request ON operations (scope, request_id)
    WHERE request_id IS NOT NULL;

-- Uploads that were acknowledged before their validation ended.
CREATE TABLE pending_uploads (
    operation {KEY} PRIMARY KEY,
    lease_end BIGINT NOT NULL,
    attempts BIGINT NOT NULL,
    request TEXT NOT NULL,
    archive {BYTES} NOT NULL
);

CREATE TABLE tokens (
    project {KEY} NOT NULL,
    name {KEY} NOT NULL,
    hash {KEY} NOT NULL UNIQUE,
    record TEXT NOT NULL,
    PRIMARY KEY (project, name)
);

CREATE TABLE agents (
    scope {KEY} NOT NULL,
    id {KEY} NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (scope, id)
);

CREATE TABLE agent_operations (
    id {KEY} PRIMARY KEY,
    scope {KEY} NOT NULL,
    request_id {KEY} NOT NULL,
    end_time BIGINT NOT NULL,
    record TEXT NOT NULL,
    UNIQUE (scope, request_id)
);
CREATE INDEX agent_operations_by_end ON agent_operations (end_time);

-- The meaning of a text, by a hash of the model and that text. They can always be made again.
CREATE TABLE vectors (
    text_hash {SEQUENCE} PRIMARY KEY,
    sequence BIGINT NOT NULL,
    vector {BYTES} NOT NULL
);
CREATE INDEX vectors_by_sequence ON vectors (sequence);

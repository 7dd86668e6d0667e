-- `upgrade/format_2.rs` fills the new columns, in the same transaction.

-- What a list shows of each skill.
ALTER TABLE skills ADD COLUMN updated_by TEXT NOT NULL DEFAULT '';
ALTER TABLE skills ADD COLUMN size_bytes BIGINT NOT NULL DEFAULT 0;
ALTER TABLE skills ADD COLUMN tokens BIGINT NOT NULL DEFAULT 0;
ALTER TABLE skills ADD COLUMN scripts BIGINT NOT NULL DEFAULT 0;
ALTER TABLE skills ADD COLUMN warnings BIGINT NOT NULL DEFAULT 0;
ALTER TABLE skills ADD COLUMN labels TEXT NOT NULL DEFAULT '{}';
ALTER TABLE skills ADD COLUMN waiting BIGINT NOT NULL DEFAULT 0;
ALTER TABLE skills ADD COLUMN source TEXT NOT NULL DEFAULT '';

-- These outlast a revision's deletion, so that what was decided about its content is not forgotten.
ALTER TABLE revisions ADD COLUMN content_digest TEXT;
ALTER TABLE revisions ADD COLUMN waiting BIGINT NOT NULL DEFAULT 0;
-- The decision against it, as JSON, if there is one.
ALTER TABLE revisions ADD COLUMN verdict TEXT;
-- The sequence numbers of the last decision about it, and of its deletion.
ALTER TABLE revisions ADD COLUMN decided BIGINT NOT NULL DEFAULT 0;
ALTER TABLE revisions ADD COLUMN deleted BIGINT NOT NULL DEFAULT 0;
-- Its record while it lies in the bin. It keeps its `sha256` for that time.
ALTER TABLE revisions ADD COLUMN binned TEXT;
CREATE INDEX revisions_waiting ON revisions (scope, skill, number)
    WHERE waiting = 1 AND record IS NOT NULL;

ALTER TABLE tokens ADD COLUMN last_use BIGINT;

-- A row for each deletion: of one `revision`, or of a skill, whose `record` is kept here.
CREATE TABLE bin (
    sequence {SEQUENCE} PRIMARY KEY,
    scope {KEY} NOT NULL,
    skill {KEY} NOT NULL,
    revision TEXT,
    time BIGINT NOT NULL,
    actor TEXT NOT NULL,
    record TEXT
);
CREATE INDEX bin_by_skill ON bin (scope, skill);

-- It is written outside the order of writers. A `day` is a date in UTC, as text.
CREATE TABLE usage (
    scope {KEY} NOT NULL,
    skill {KEY} NOT NULL,
    day {KEY} NOT NULL,
    revision {KEY} NOT NULL,
    token {KEY} NOT NULL,
    fetches BIGINT NOT NULL,
    PRIMARY KEY (scope, skill, day, revision, token)
);
CREATE INDEX usage_by_day ON usage (day);

CREATE TABLE projects (
    project {KEY} PRIMARY KEY,
    requires_review BIGINT NOT NULL
);

CREATE TABLE sources (
    scope {KEY} NOT NULL,
    id {KEY} NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (scope, id)
);

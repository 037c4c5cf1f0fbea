-- Upkeep sums up an incident's episodes, and finds their callers, without reading their documents.
-- Groups and sessions are each one text, with a name on each line.

ALTER TABLE main.episodes ADD COLUMN username VARCHAR;
ALTER TABLE main.episodes ADD COLUMN groups VARCHAR;
ALTER TABLE main.episodes ADD COLUMN sessions VARCHAR;
ALTER TABLE main.episodes ADD COLUMN pulled BOOLEAN;
ALTER TABLE main.episodes ADD COLUMN is_node BOOLEAN;
ALTER TABLE main.episodes ADD COLUMN is_own_read BOOLEAN;

ALTER TABLE pulled_only.episodes ADD COLUMN username VARCHAR;
ALTER TABLE pulled_only.episodes ADD COLUMN groups VARCHAR;
ALTER TABLE pulled_only.episodes ADD COLUMN sessions VARCHAR;
ALTER TABLE pulled_only.episodes ADD COLUMN pulled BOOLEAN;
ALTER TABLE pulled_only.episodes ADD COLUMN is_node BOOLEAN;
ALTER TABLE pulled_only.episodes ADD COLUMN is_own_read BOOLEAN;

CREATE TEMP MACRO as_lines(doc, path) AS coalesce(array_to_string(json_extract_string(doc, path), chr(10)), '');

CREATE TEMP MACRO is_of_a_node(doc) AS coalesce(
    list_has_any(
        (doc ->> '$.groups[*]') || (doc ->> '$.success_groups[*]'), ['system:bootstrappers', 'system:nodes']
    )
    OR starts_with(doc ->> 'username', 'system:node:')
    OR CASE doc ->> 'family'
        WHEN 'forbidden'
        THEN starts_with(doc ->> 'principal', 'arn:') AND regexp_matches(doc ->> 'user_agent', '^kube(let|-proxy)')
        WHEN 'authenticator'
        THEN regexp_matches(as_lines(doc, '$.sessions[*]'), '(?m)^m?i-(\w{8}|\w{17})$')
             AND NOT json_exists(doc, '$.success_at') AND NOT json_exists(doc, '$.is_own_read')
        ELSE (doc ->> 'family') = 'silence'
    END,
    false
);

UPDATE main.episodes
SET username = coalesce(doc ->> 'username', ''),
    groups = as_lines(doc, '$.groups[*]'),
    sessions = as_lines(doc, '$.sessions[*]'),
    pulled = json_exists(doc, '$.pulled'),
    is_node = is_of_a_node(doc),
    is_own_read = json_exists(doc, '$.is_own_read');

UPDATE pulled_only.episodes
SET username = coalesce(doc ->> 'username', ''),
    groups = as_lines(doc, '$.groups[*]'),
    sessions = as_lines(doc, '$.sessions[*]'),
    pulled = json_exists(doc, '$.pulled'),
    is_node = is_of_a_node(doc),
    is_own_read = json_exists(doc, '$.is_own_read');

-- A digest of the part of the history that bore on an owner's episodes when they were last diagnosed.
-- Without a row, the history counts as changed for that owner.

CREATE TABLE main.bearings (cluster VARCHAR, owner VARCHAR, digest VARCHAR);
CREATE TABLE pulled_only.bearings AS FROM main.bearings;

-- The mark for upkeep that format 2 sets stands for every 403 from then on.

UPDATE clusters
SET dirty_until = greatest(dirty_until, (SELECT max(ts) FROM audit_requests WHERE cluster = clusters.name AND code = 403))
WHERE dirty_since IS NOT NULL;

-- A change's `doc` may hold all of aws-auth, so queries read `head`, which is the same JSON without that, and the
-- columns beside it. `body` is a digest of what was written. `subjects` has the names that a binding lists.

ALTER TABLE main.changes ADD COLUMN head VARCHAR;
ALTER TABLE main.changes ADD COLUMN body UUID;
ALTER TABLE main.changes ADD COLUMN action VARCHAR;
ALTER TABLE main.changes ADD COLUMN writer VARCHAR;
ALTER TABLE main.changes ADD COLUMN is_refused BOOLEAN;
ALTER TABLE main.changes ADD COLUMN subjects VARCHAR;

-- third_format.py does the rest.
UPDATE main.changes SET head = doc, body = md5(doc -> 'document')::UUID WHERE kind <> 'aws-auth';

CREATE OR REPLACE VIEW pulled_only.changes AS FROM main.changes WHERE imported IS NULL;

-- Each body of aws-auth once. The first link of a chain is a whole body, and each later one an edit of the one before.

CREATE TABLE main.bodies (cluster VARCHAR, body UUID, chain BIGINT, link BIGINT, doc VARCHAR);

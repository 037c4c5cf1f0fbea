-- Upkeep sums up an incident's episodes, and finds their callers, without reading their documents.
-- Groups and sessions are each one text, with a name on each line. third_format.py fills these columns.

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

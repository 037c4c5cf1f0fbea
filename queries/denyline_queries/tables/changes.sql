-- name: is_duplicate
-- A change is a duplicate if a stored one has its id and its content. It is one too if the stored one has another
-- time, as when two stages logged one request, unless it brings the content of aws-auth.
old.cluster IS NOT DISTINCT FROM new.cluster::VARCHAR
AND old.id = new.id
AND (old.digest = new.digest::UUID OR (old.ts <> new.ts AND (new.kind <> 'aws-auth' OR new.body IS NULL)));

-- name: claim_imported_copies
UPDATE changes old
SET imported = NULL
WHERE imported IS NOT NULL AND EXISTS (FROM batch new WHERE @is_duplicate)
RETURNING ts, account;

-- name: add_new
INSERT INTO changes BY NAME
FROM batch new
WHERE NOT EXISTS (FROM changes old WHERE @is_duplicate)
RETURNING ts, account;

-- name: of_cluster
-- The cluster's own changes, and those from CloudTrail that may be about it. What is not known, on either side,
-- is empty and matches anything. IAM's changes have no EKS name, and are about every cluster of their account.
SELECT *
FROM changes
WHERE cluster = $cluster
   OR (
       cluster IS NULL
       AND ($account = '' OR account IN ('', $account))
       AND (eks_name = '' OR (eks_name = $eks_name AND ($region = '' OR region IN ('', $region))))
   );

-- name: in_history
-- A change that has yet to happen has a wrong time, and would pass for a repair.
FROM (@of_cluster) WHERE NOT is_lookalike AND ts <= $clock + INTERVAL 5 MINUTE;

-- name: is_repeat
-- `content` is NULL for whatever ends a run of equal writes. `in_order` is the order of effect: of the rows of one
-- moment, those with `sorts_later` follow the deletions and the reads.
coalesce(action = 'update' AND content = lag(content) OVER in_order, false);

-- name: writes_of_aws_auth
-- Each moment at which a copy of aws-auth was seen gets a row too. The copy may differ from the writes around it, so it
-- ends a run. So does an event that is stored twice, whole and cut short, which the history sorts out.
WITH writes AS NOT MATERIALIZED (FROM (@in_history) WHERE kind = 'aws-auth' AND NOT is_refused)
SELECT ts, action <> 'delete' AS sorts_later, id, digest, writer, action,
       CASE
           WHEN action <> 'delete' AND id NOT IN (SELECT id FROM writes GROUP BY id HAVING count(*) > 1)
           THEN coalesce(body, '00000000-0000-0000-0000-000000000000')
       END AS content
FROM writes
UNION ALL BY NAME
SELECT unnest([first, last]) AS ts, false AS sorts_later, '' AS id FROM facts WHERE cluster = $cluster AND kind = 'aws-auth';

-- name: writes_of_rbac
-- Two more kinds of row end an object's run: a read of it, and a write of its collection, whose target ends in a star.
WITH targets AS (
    SELECT target, regexp_replace(target, '^(\S+ (.*/)?).*$', '\1*') AS collection
    FROM (SELECT DISTINCT unnest(string_split($rbac_targets, chr(10))) AS target)
), writes AS NOT MATERIALIZED (
    FROM (@in_history) WHERE kind = 'rbac'
), own AS NOT MATERIALIZED (
    FROM writes SEMI JOIN targets USING (target)
)
SELECT target, ts, action <> 'delete' AS sorts_later, id, digest, action,
       CASE
           WHEN action <> 'delete' AND NOT is_refused
                AND id NOT IN (SELECT id FROM own GROUP BY id HAVING count(*) > 1)
           THEN body
       END AS content
FROM own
UNION ALL BY NAME
SELECT targets.target, ts, action <> 'delete' AS sorts_later, id FROM targets JOIN writes ON writes.target = collection
UNION ALL BY NAME
SELECT target, first AS ts, false AS sorts_later, '' AS id
FROM targets JOIN facts ON subject = target
WHERE cluster = $cluster;

-- name: for_history
-- Of a run of equal writes only the first can have changed anything. Of aws-auth, each writer's last is wanted too: it
-- tells who keeps aws-auth, and until when its content is known.
WITH runs_of_aws_auth AS (
    SELECT *, count_if(NOT is_repeat) OVER (ORDER BY ts, sorts_later, id ROWS UNBOUNDED PRECEDING) AS run
    FROM (
        SELECT ts, sorts_later, id, digest, writer, @is_repeat AS is_repeat
        FROM (@writes_of_aws_auth)
        WINDOW in_order AS (ORDER BY ts, sorts_later, id)
    )
), wanted AS (
    SELECT digest FROM runs_of_aws_auth WHERE NOT is_repeat
    UNION ALL
    SELECT arg_max(digest, ts) FROM runs_of_aws_auth WHERE is_repeat GROUP BY run, writer
    UNION ALL
    SELECT digest
    FROM (@writes_of_rbac)
    WINDOW in_order AS (PARTITION BY target ORDER BY ts, sorts_later, id)
    QUALIFY NOT @is_repeat
)
SELECT head, CASE WHEN kind = 'aws-auth' THEN body::VARCHAR END AS body
FROM (@in_history)
WHERE CASE
    WHEN kind = 'rbac' AND ends_with(target, '*') THEN true
    WHEN kind = 'rbac' OR (kind = 'aws-auth' AND NOT is_refused) THEN digest IN (FROM wanted)
    ELSE true
END
ORDER BY ts, id, digest;

-- name: last_rbac_writes
-- One event may be stored twice, whole and cut short. The whole one has a body.
SELECT arg_max(head, (ts, body IS NOT NULL, id))
FROM changes
WHERE cluster = $cluster AND kind = 'rbac' AND NOT is_lookalike AND ts <= $moment
GROUP BY target;

-- name: rbac_write_before
SELECT head
FROM changes
WHERE cluster = $cluster AND kind = 'rbac' AND NOT is_lookalike AND target = $target AND ts < $moment
ORDER BY ts DESC, body IS NULL, id DESC
LIMIT 1;

-- name: rbac_created_in
SELECT DISTINCT target
FROM changes
WHERE cluster = $cluster AND kind = 'rbac' AND NOT is_lookalike
  AND ts BETWEEN $since AND $until AND action = 'create';

-- name: last_import_of_aws_auth
SELECT arg_max_null(imported, ts)
FROM changes
WHERE cluster = $cluster AND kind = 'aws-auth' AND NOT is_refused;

-- name: newest
-- One for each event, although a delete by a selector makes a change for each object.
SELECT head
FROM (@of_cluster)
WHERE ts BETWEEN $since AND $until
  AND (ts < $after_at OR (ts = $after_at AND id < $after_id))
  AND (len($kinds::VARCHAR[]) = 0 OR list_contains($kinds::VARCHAR[], kind))
QUALIFY row_number() OVER (PARTITION BY ts, id ORDER BY ends_with(target, '*'), target, body IS NULL) = 1
ORDER BY ts DESC, id DESC
LIMIT $limit;

-- name: latest_versions
-- Oldest first, so that the newest of a series wins.
SELECT rowid, kind, subject, last, doc, is_imported
FROM facts
WHERE (cluster = $cluster OR cluster IS NULL) AND list_contains($kinds, kind)
QUALIFY row_number() OVER (PARTITION BY kind, subject ORDER BY first DESC, rowid DESC) = 1
ORDER BY first, rowid;

-- name: mark_seen_again
UPDATE facts
SET last = greatest(last, $at)
WHERE rowid IN (SELECT unnest($rowids));

-- name: observations
-- A cluster whose account is not known gets the IAM facts of every account.
SELECT doc, first, last
FROM facts
WHERE (cluster = $cluster OR (cluster IS NULL AND ($account = '' OR account = $account)))
  AND NOT list_contains($rbac, kind)
ORDER BY first, rowid;

-- name: rbac_observations
SELECT doc, first, last
FROM facts
WHERE cluster = $cluster AND list_contains($rbac, kind) AND first <= $moment
QUALIFY row_number() OVER (PARTITION BY kind, subject ORDER BY first DESC, rowid DESC) = 1;

-- name: versions_of_rbac_objects
SELECT doc, first, last
FROM facts
WHERE cluster = $cluster AND list_contains($rbac, kind) AND subject IN (SELECT unnest(string_split($targets, chr(10))))
ORDER BY first, rowid;

-- name: all_first_seen_by
SELECT CASE WHEN count(*) = $subjects THEN max(first) END
FROM (SELECT min(first) AS first FROM facts WHERE cluster = $cluster AND kind = $kind GROUP BY subject);

-- name: last_seen
SELECT kind, subject, max(last) AS "at"
FROM facts
WHERE (cluster = $cluster OR cluster IS NULL) AND list_contains($kinds, kind)
GROUP BY kind, subject;

-- name: aws_auth_was_written_since
SELECT EXISTS (
    FROM changes
    WHERE cluster = $cluster AND kind = 'aws-auth' AND NOT is_lookalike
      AND ts > $since AND NOT is_refused
);

-- name: stored_kinds
SELECT DISTINCT cluster, account, kind FROM facts;

-- name: newest_of_kind
SELECT cluster, doc, last
FROM facts
WHERE list_contains($clusters, cluster) AND kind = $kind
QUALIFY row_number() OVER (PARTITION BY cluster ORDER BY last DESC) = 1;

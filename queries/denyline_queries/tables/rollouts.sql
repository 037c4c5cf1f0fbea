-- name: docs_since
SELECT doc FROM rollouts WHERE cluster = $cluster AND started >= $since;

-- name: delete_since
DELETE FROM rollouts WHERE cluster = $cluster AND started >= $since;

-- name: within
SELECT cluster, doc
FROM rollouts
WHERE list_contains($clusters, cluster)
  AND ended >= $since AND started <= $until
  AND (started < $after_at OR (started = $after_at AND id < $after_id))
ORDER BY started DESC, id DESC
LIMIT $limit;

-- name: with_id
SELECT cluster, doc
FROM rollouts
WHERE list_contains($clusters, cluster) AND id = $id
ORDER BY started DESC
LIMIT 1;

-- name: earliest_start
SELECT min(started)
FROM rollouts
WHERE cluster = $cluster AND (ended >= $unfinished_at OR status IN ('InProgress', 'CREATING'));

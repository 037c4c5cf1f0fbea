-- name: by_id
SELECT coalesce(successor.doc, incident.doc) AS doc,
       incident.retired AND successor.id IS NULL AS withdrawn
FROM incidents incident
LEFT JOIN incidents successor ON successor.id = incident.merged_into
WHERE incident.id = $id;

-- name: matching
-- An open incident lasts until now, however long ago its last denial was.
SELECT *
FROM {table}
WHERE list_contains($clusters, cluster)
  AND NOT retired
  AND first_seen <= $until
  AND (status = 'open' OR coalesce(resolved_at, last_seen) >= $since)
  AND $status IN ('', status)
  AND $severity IN ('', severity)
  AND $cause IN ('', cause);

-- name: of_principal
FROM incidents WHERE id IN (@naming_principal);

-- name: naming_principal
SELECT id
FROM (SELECT id, unnest(doc ->> '$.principals[*].name') AS principal FROM incidents)
WHERE @tables.views.is_named_principal
UNION
SELECT incident FROM episodes WHERE @tables.views.is_named_principal;

-- name: ranked
-- False sorts first. So what is only for information comes last, even if it is open.
SELECT doc
FROM (@matching)
ORDER BY severity = 'info', status <> 'open', list_position($worst_first, severity), last_seen DESC, id
LIMIT $limit;

-- name: newest_first
SELECT doc
FROM (@matching)
WHERE first_seen < $after_at OR (first_seen = $after_at AND id < $after_id)
ORDER BY first_seen DESC, id DESC
LIMIT $limit;

-- name: counts
SELECT cluster, status, severity, count(*) AS incidents
FROM (@matching)
GROUP BY ALL;

-- name: open_by_cause
SELECT cluster, cause, severity, count(*) AS number
FROM incidents
WHERE list_contains($clusters, cluster) AND NOT retired AND status = 'open'
GROUP BY ALL;

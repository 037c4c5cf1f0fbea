-- name: recent
-- A rollout's document can list thousands of instances, so only these fields leave the store.
SELECT cluster, id, status,
       doc ->> 'kind' AS kind,
       doc ->> 'nodegroup' AS nodegroup,
       doc ->> 'role' AS role,
       (doc ->> 'inferred')::BOOLEAN AS is_wave
FROM rollouts
WHERE list_contains($clusters, cluster) AND ended >= $since
ORDER BY started, id;

-- name: ties
-- For each rollout, the incident that most needs a person comes first.
SELECT cluster, rollout, cause, severity, status
FROM (
    SELECT cluster, id, cause, severity, status, last_seen, unnest(doc ->> '$.rollouts[*].id') AS rollout
    FROM incidents
    WHERE list_contains($clusters, cluster)
      AND NOT retired
      AND (status = 'open' OR coalesce(resolved_at, last_seen) >= $since)
)
ORDER BY status <> 'open', status = 'resolved', list_position($worst_first, severity), last_seen DESC, id;

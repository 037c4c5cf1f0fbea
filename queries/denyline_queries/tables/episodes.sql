-- Statements choose the ids of rows by the narrow columns, and only then read the documents in those rows.

-- name: in_rows
SELECT incident, doc FROM episodes WHERE rowid IN (FROM row_ids) ORDER BY first_seen, principal, groups;

-- name: delete
DELETE FROM episodes WHERE rowid IN (FROM row_ids);

-- name: key_of
SELECT key AS text, cause, trigger_id AS trigger FROM episodes WHERE cluster = $cluster AND incident = $incident LIMIT 1;

-- name: inferred
-- Those about aws-auth itself are inferred from the whole history each time.
SELECT rowid AS row_id, key, cause, trigger_id, doc
FROM episodes
WHERE cluster = $cluster AND (family = $aws_auth_family OR (family = $rollout_family AND first_seen >= $rollouts_since));

-- name: streaks
SELECT family, principal, reason, verb, api_group, resource, namespace, success_at, min(first_seen) AS start
FROM episodes
SEMI JOIN signals USING (family, principal, reason, verb, api_group, resource, namespace)
WHERE cluster = $cluster
GROUP BY ALL;

-- name: that_kept_someone_out
SELECT doc
FROM episodes
WHERE cluster = $cluster AND last_seen >= $since
  AND denials > 0
  AND family <> $pod_family
  AND NOT list_contains($harmless_causes, cause);

-- name: last_of_each_day
SELECT arg_max(rowid, (last_seen, reason, verb, resource, namespace))
FROM episodes
WHERE cluster = $cluster AND family IN ($authenticator_family, $forbidden_family)
GROUP BY family, principal, username, pulled, date_trunc('day', first_seen);

-- name: unresolved
-- One that upkeep has yet to give an incident counts too.
SELECT arg_max(episode.rowid, episode.last_seen)
FROM episodes episode
LEFT JOIN incidents incident ON incident.id = episode.incident
WHERE episode.cluster = $cluster
  AND list_contains($families, family)
  AND principal <> ''
  AND (
      episode.incident = ''
      OR (NOT retired AND (status = 'open' OR (status = 'quiet' AND episode.last_seen >= $quiet_since)))
  )
GROUP BY family, principal, reason, verb, api_group, resource, namespace
-- No principal crowds out another.
ORDER BY row_number() OVER (PARTITION BY principal ORDER BY max(episode.last_seen) DESC), max(episode.last_seen) DESC
LIMIT $limit;

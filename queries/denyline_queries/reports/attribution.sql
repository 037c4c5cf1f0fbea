-- name: families_with_denials
-- An empty $incident stands for all.
SELECT cluster, list(DISTINCT family) AS families
FROM episodes
WHERE list_contains($clusters, cluster) AND denials > 0 AND first_seen <= $until AND last_seen >= $since
  AND list_contains($families, family) AND $incident IN ('', incident)
GROUP BY cluster
ORDER BY cluster;

-- name: shares
-- Each denial is matched to its episode. Episodes that differ only in their groups can overlap, and then the one with
-- the denial's groups takes it. An empty $incident stands for all.
WITH denials AS (
    SELECT coalesce(COLUMNS(['principal', 'verb', 'api_group', 'resource', 'namespace', 'groups']), '') AS "\0",
           family, reason, ts, date_trunc('day', ts) AS day, count(*) AS times
    FROM {table}
    GROUP BY ALL
), runs AS (
    SELECT incident, family, principal, reason, verb, api_group, resource, namespace, first_seen, last_seen,
           date_trunc('day', first_seen) AS day, groups AS own_groups
    FROM episodes
    WHERE cluster = $cluster AND first_seen <= $until AND last_seen >= $since
), matched AS (
    SELECT family, principal, ts, times, arg_max(incident, (own_groups = groups, incident)) AS incident
    FROM denials
    JOIN runs USING (family, principal, reason, verb, api_group, resource, namespace, day)
    WHERE ts BETWEEN first_seen AND last_seen
    GROUP BY family, principal, reason, verb, api_group, resource, namespace, groups, ts, times
)
SELECT epoch_ms(epoch_ms(date_trunc('minute', ts)) // $step_ms * $step_ms) AS start, incident, principal,
       sum(if(family IN ($authenticator_family, $unauthorized_family), times, 0))::BIGINT AS denied,
       sum(if(family = $forbidden_family, times, 0))::BIGINT AS forbidden,
       sum(if(list_contains($error_families, family), times, 0))::BIGINT AS errors
FROM matched
WHERE $incident IN ('', incident)
GROUP BY ALL
ORDER BY denied + forbidden + errors DESC, principal, incident;

-- name: grants
SELECT epoch_ms(epoch_ms(date_trunc('minute', ts)) // $step_ms * $step_ms) AS start,
       count(*) AS granted, 0 AS denied, 0 AS forbidden
FROM auth_lines
WHERE cluster = $cluster AND ts BETWEEN $since AND $until AND kind = 'granted' AND principal <> ''
  AND principal IN (SELECT principal FROM episodes WHERE cluster = $cluster AND incident = $incident)
GROUP BY ALL;

-- name: is_thinned
SELECT EXISTS (FROM thinned WHERE cluster = $cluster AND day BETWEEN date_trunc('day', $since::TIMESTAMP) AND $until);

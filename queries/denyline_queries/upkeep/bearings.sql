-- name: owner
-- Whose bearing holds for a denial or an episode.
CASE family WHEN $forbidden_family THEN principal WHEN $pod_family THEN '*pods' ELSE '*' END;

-- name: refused_users
-- The newest identities of each refused principal that has new events, or of all where there is new history.
WITH active AS (
    SELECT principal FROM audit_requests WHERE cluster = $cluster AND ts BETWEEN $since AND $until
    UNION
    SELECT principal FROM auth_lines WHERE cluster = $cluster AND ts BETWEEN $since AND $until
), refusals AS (
    SELECT principal, username, groups, ts
    FROM audit_requests
    WHERE cluster = $cluster AND code = 403 AND ts >= $first_day
    UNION ALL
    SELECT principal, username, groups, last_seen
    FROM episodes
    WHERE cluster = $cluster AND family = $forbidden_family
)
SELECT coalesce(principal, '') AS principal, coalesce(username, '') AS username, coalesce(groups, '') AS groups
FROM (SELECT principal, username, groups, max(ts) AS ts FROM refusals GROUP BY ALL)
WHERE $has_new_history OR principal IN (FROM active)
QUALIFY row_number() OVER (PARTITION BY principal ORDER BY ts DESC, username, groups) <= $limit;

-- name: digests
SELECT cluster, owner, digest FROM bearings WHERE cluster = $cluster;

-- name: delete
DELETE FROM bearings WHERE cluster = $cluster AND owner IN (SELECT unnest($owners::VARCHAR[]));

-- name: owner
-- Whose bearing holds for a denial or an episode.
CASE family WHEN $forbidden_family THEN principal WHEN $pod_family THEN '*pods' ELSE '*' END;

-- name: refused_users
-- The identities of each refused principal whose episodes may be cut again: those with new events, EKS's own, and all
-- where there is new history. Of user names that no binding has, the newest with each set of groups stand for the rest.
WITH refusals AS (
    SELECT principal, username, groups, ts
    FROM audit_requests
    WHERE cluster = $cluster AND code = 403 AND ts >= $first_day
    UNION ALL
    SELECT principal, username, groups, last_seen
    FROM episodes
    WHERE cluster = $cluster AND family = $forbidden_family
), users AS (
    SELECT principal, username, groups, max(ts) AS ts FROM refusals GROUP BY ALL
), active AS (
    SELECT principal FROM audit_requests WHERE cluster = $cluster AND ts BETWEEN $since AND $until
    UNION
    SELECT principal FROM auth_lines WHERE cluster = $cluster AND ts BETWEEN $since AND $until
    UNION
    SELECT principal FROM users WHERE @upkeep.outdated.is_of_eks
), bound AS (
    SELECT unnest(string_split(subjects, chr(10)))
    FROM (SELECT DISTINCT subjects FROM changes WHERE cluster = $cluster AND kind = 'rbac')
)
SELECT coalesce(principal, '') AS principal, coalesce(username, '') AS username, coalesce(groups, '') AS groups
FROM users
WHERE $has_new_history OR principal IN (FROM active)
QUALIFY row_number() OVER (PARTITION BY users.principal, users.groups ORDER BY ts DESC, users.username) <= $limit
     OR users.username IN (FROM bound);

-- name: digests
SELECT cluster, owner, digest FROM bearings WHERE cluster = $cluster;

-- name: delete
DELETE FROM bearings WHERE cluster = $cluster AND owner IN (SELECT unnest($owners::VARCHAR[]));

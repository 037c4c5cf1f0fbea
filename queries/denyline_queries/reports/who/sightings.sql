-- name: of_principals
-- Everyone in the logs. Where no authenticator line shows a grant, as for a service account, an allowed request does.
WITH let_in AS (
    SELECT cluster, principal, coalesce(max(last) FILTER (verb = ''), max(last)) AS last_grant
    FROM successes
    WHERE list_contains($clusters, cluster)
    GROUP BY ALL
), refused AS (
    SELECT cluster, principal, max(last_seen) FILTER (denials > 0) AS last_denial
    FROM episodes
    WHERE list_contains($clusters, cluster) AND principal <> ''
    GROUP BY ALL
)
SELECT cluster, principal, last_grant, last_denial
FROM let_in
FULL JOIN refused USING (cluster, principal);

-- name: columns_of_caller
coalesce(max(last_granted), max(last_allowed)) AS last_grant,
max(greatest(last_denied, last_forbidden)) AS last_denial,
bool_or(@reports.people.is_person) AS is_person;

-- name: callers
-- A name counts once, in whatever letter case it came.
SELECT cluster, principal, arg_max(name, last_seen) AS name, @columns_of_caller
FROM callers
WHERE list_contains($clusters, cluster) AND kind = $kind AND contains(replace(lower(name), '@', '-'), $text)
GROUP BY cluster, principal, lower(name);

-- name: of_sessions
-- The shortest names come first, so a whole match is never cut off.
SELECT * RENAME (name AS session)
FROM (@callers)
ORDER BY length(name), name, cluster, principal
LIMIT $most;

-- name: of_usernames
SELECT * EXCLUDE (is_person) RENAME (name AS username)
FROM (@callers)
ORDER BY length(name), name, cluster, principal
LIMIT $most;

-- name: sessions_within
-- The sessions whose names are a part of the user name $text.
SELECT cluster, principal, arg_max(name, last_seen) AS session, @columns_of_caller
FROM callers
WHERE list_contains($clusters, cluster) AND kind = 'session' AND contains($text, replace(lower(name), '@', '-'))
GROUP BY cluster, principal, lower(name);

-- name: with_one_username
SELECT cluster, principal
FROM callers
WHERE list_contains($clusters, cluster) AND kind = 'username'
GROUP BY ALL
HAVING count(*) = 1;

-- name: of_instance
-- An instance that never called is named only by the episode of its rollout.
SELECT cluster, principal, $id AS session, max(granted) AS last_grant, max(denied) AS last_denial
FROM (
    SELECT cluster, role AS principal, last_granted AS granted, last_denied AS denied FROM instances WHERE id = $id
    UNION ALL
    SELECT cluster, principal, NULL, ts FROM audit_requests WHERE code = 403 AND session = $id
    UNION ALL
    SELECT cluster, principal, NULL, NULL FROM episodes WHERE contains(doc, '"' || $id || '"')
)
WHERE list_contains($clusters, cluster) AND principal <> ''
GROUP BY cluster, principal;

-- name: of_node
SELECT cluster, principal, username,
       coalesce(max(session) FILTER (session <> ''), '') AS session,
       max(ts) FILTER (code IS NULL) AS last_grant,
       max(ts) FILTER (code = 403) AS last_denial
FROM (
    SELECT cluster, principal, username, session, ts, NULL AS code FROM auth_lines WHERE username = $username
    UNION ALL
    SELECT cluster, principal, username, session, ts, code FROM audit_requests WHERE username = $username
)
WHERE list_contains($clusters, cluster)
GROUP BY cluster, principal, username;

-- name: refused_pods
SELECT DISTINCT cluster, principal, namespace, doc ->> 'name' AS pod
FROM episodes
WHERE list_contains($clusters, cluster) AND family = $pod_family AND principal <> '' AND (doc ->> 'name') <> '';

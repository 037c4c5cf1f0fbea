-- name: of_callers
-- The incidents of each row of `wanted`. An episode lists its sessions, and one of 403s has its user name.
WITH of_sessions AS (
    SELECT cluster, principal, episode, lower(unnest(json_extract_string(doc, '$.sessions[*]'))) AS session
    FROM (SELECT rowid AS episode, * FROM episodes)
    SEMI JOIN (FROM wanted WHERE session <> '') sessions USING (cluster, principal)
), own AS (
    SELECT number, last_denial, episodes.rowid AS episode
    FROM wanted
    JOIN episodes USING (cluster, principal)
    WHERE session = '' AND (wanted.username = '' OR lower(wanted.username) = lower(episodes.username))
    UNION ALL
    SELECT number, last_denial, episode
    FROM wanted
    JOIN of_sessions ON of_sessions.cluster = wanted.cluster
                    AND of_sessions.principal = wanted.principal
                    AND of_sessions.session = lower(wanted.session)
    UNION ALL
    -- An episode whose list of sessions is full may have more.
    SELECT number, last_denial, episodes.rowid
    FROM wanted
    JOIN episodes USING (cluster, principal)
    WHERE session <> '' AND last_denial BETWEEN first_seen AND last_seen
      AND json_array_length(doc, '$.sessions') >= 5000
), ranked AS (
    -- The episode of its last denial comes first. Others may have been denied in a later one.
    SELECT number, incident,
           max((coalesce(last_denial BETWEEN first_seen AND last_seen AND denials > 0, false), last_seen)) AS recency,
           arg_max(doc, (last_denial BETWEEN first_seen AND last_seen, last_seen, verb, resource)) AS episode
    FROM own
    JOIN episodes ON episodes.rowid = own.episode
    GROUP BY ALL
)
SELECT number, id, doc ->> 'title' AS title, cause, severity, status, last_seen, resolved_at, episode,
       count(*) OVER (PARTITION BY number) AS total
FROM ranked
JOIN incidents ON incidents.id = ranked.incident AND NOT retired
QUALIFY row_number() OVER (PARTITION BY number ORDER BY recency DESC, id) <= $most
ORDER BY number, recency DESC, id;

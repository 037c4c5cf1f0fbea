-- name: figures_within
-- What each principal of $cluster did from $since to $until. The events have the odd hours at either end, and the
-- rollups have what retention took from the events.
WITH granted AS (
    SELECT principal, min(ts) AS first_grant, max(ts) AS last_grant
    FROM (
        SELECT principal, ts FROM auth_lines WHERE cluster = $cluster AND kind = 'granted'
        UNION ALL
        SELECT principal, unnest([first, last]) FROM successes WHERE cluster = $cluster AND verb = ''
    )
    WHERE ts BETWEEN $since AND $until
    GROUP BY ALL
), counts AS (
    SELECT principal, date_trunc('day', ts) AS day, count(*) AS denials, max(ts) AS last_denial
    FROM {table}
    GROUP BY ALL
    UNION ALL
    SELECT principal, date_trunc('day', first_seen), sum(denials), max(last_seen)
    FROM episodes
    WHERE cluster = $cluster AND first_seen >= $since AND last_seen <= $until AND denials > 0
    GROUP BY ALL
), denied AS (
    -- Either count of a day can only fall short.
    SELECT principal, sum(denials)::BIGINT AS denials, max(last_denial) AS last_denial
    FROM (SELECT principal, day, max(denials) AS denials, max(last_denial) AS last_denial FROM counts GROUP BY ALL)
    GROUP BY ALL
), nodes AS (
    -- An instance runs from its first call to its last.
    SELECT role AS principal, count(*) AS instances
    FROM instances
    WHERE cluster = $cluster AND called <= $until AND last_called >= $since
    GROUP BY ALL
)
SELECT principal, first_grant, last_grant, last_denial,
       coalesce(denials, 0) AS denials,
       coalesce(instances, 0) AS instances
FROM granted
FULL JOIN denied USING (principal)
LEFT JOIN nodes USING (principal);

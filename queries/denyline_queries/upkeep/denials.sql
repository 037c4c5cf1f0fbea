-- The denials of one episode agree on family, principal, reason, verb, api_group, resource, namespace and groups.
-- {table} stands for the denials.

-- name: create_bounds
-- An episode ends at a change, at a gap of over 30 minutes, and at midnight. The last means that upkeep never has to
-- read more than one day again.
CREATE OR REPLACE TEMP TABLE bounds AS
WITH denials AS (
    SELECT *, @upkeep.outdated.strand AS strand, @upkeep.bearings.owner AS owner, date_trunc('day', ts) AS day,
           time_bucket(INTERVAL 30 MINUTE, ts) AS half_hour
    FROM {table}
), cuts_by_half_hour AS (
    SELECT owner, time_bucket(INTERVAL 30 MINUTE, changed_at) AS half_hour, list(changed_at) AS moments
    FROM cuts
    GROUP BY ALL
), pieces AS (
    -- No gap fits inside a half hour, so only a cut divides one. This leaves few rows to sort.
    SELECT family, principal, reason, verb, api_group, resource, namespace, groups, owner, day, half_hour,
           len(list_filter(moments, lambda moment: moment <= ts)) AS cuts_before,
           min(ts) AS first_seen,
           max(ts) AS last_seen,
           count(*) AS denials,
           bool_or(imported IS NULL) AS pulled,
           bool_and(coalesce(guessed AND ts = imported, false)) AS time_unknown
    FROM denials
    SEMI JOIN recut USING (strand, day)
    LEFT JOIN cuts_by_half_hour USING (owner, half_hour)
    GROUP BY ALL
), with_gaps AS (
    SELECT pieces.*, changed_at,
           coalesce(first_seen - lag(last_seen) OVER alike > INTERVAL 30 MINUTE, true) AS follows_gap
    FROM pieces
    ASOF LEFT JOIN cuts ON pieces.owner = cuts.owner AND first_seen >= changed_at
    WINDOW alike AS (
        PARTITION BY family, principal, reason, verb, api_group, resource, namespace, groups, day, changed_at
        ORDER BY first_seen
    )
), with_gap_counts AS (
    -- The pieces between two gaps have the same number of gaps before them.
    SELECT *, count(*) FILTER (follows_gap) OVER alike AS gaps_before
    FROM with_gaps
    WINDOW alike AS (
        PARTITION BY family, principal, reason, verb, api_group, resource, namespace, groups, day, changed_at
        ORDER BY first_seen
    )
), grouped AS (
    SELECT family, principal, reason, verb, api_group, resource, namespace, groups, day, changed_at, gaps_before,
           min(first_seen) AS first_seen,
           max(last_seen) AS last_seen,
           sum(denials)::BIGINT AS denials,
           bool_or(pulled) AS pulled,
           bool_and(time_unknown) AS time_unknown
    FROM with_gap_counts
    GROUP BY ALL
)
-- What tools printed comes last, since the other episodes may answer it.
SELECT row_number() OVER (ORDER BY family = $tool_family, first_seen) AS number, * EXCLUDE (changed_at, gaps_before)
FROM grouped;

-- name: extent
SELECT count(*) AS episodes, min(first_seen) AS first_seen, max(last_seen) AS last_seen,
       bool_or(coalesce(principal, '') = '') AS has_nameless
FROM bounds;

-- name: create_end_lines
-- The denials of each episode's first and last moment.
CREATE OR REPLACE TEMP TABLE end_lines AS
SELECT number, ts, message, raw, name, username, user_agent, role, provider, audience
FROM {table}
JOIN (SELECT *, unnest(list_distinct([first_seen, last_seen])) AS ts FROM bounds)
    USING (family, principal, reason, verb, api_group, resource, namespace, groups, ts)
WHERE ts BETWEEN $first_denial AND $last_denial;

-- name: create_denied_sessions
CREATE OR REPLACE TEMP TABLE denied_sessions AS
SELECT number, session, (max(ts), '') AS newest
FROM (SELECT *, date_trunc('day', ts) AS day FROM {table} WHERE ts BETWEEN $first_denial AND $last_denial)
JOIN bounds USING (family, principal, reason, verb, api_group, resource, namespace, groups, day)
WHERE session <> '' AND ts BETWEEN first_seen AND last_seen
GROUP BY number, session;

-- name: add_paired_sessions
-- The authenticator's denial does not name its session. An STS line does, with the id of the role.
INSERT INTO denied_sessions
SELECT number, session, max((ts, role_id)) AS newest
FROM (SELECT *, date_trunc('day', ts) AS day FROM (@tables.views.paired_sessions) WHERE outcome = 'denied')
JOIN bounds USING (principal, reason, day)
WHERE family = $authenticator_family AND ts BETWEEN first_seen AND last_seen
GROUP BY number, session;

-- name: create_last_successes
-- The last time before each episode that its request worked, and under which identity. The events have that for these
-- days, and the rollup for the days before.
CREATE OR REPLACE TEMP TABLE last_successes AS
WITH worked AS (
    SELECT *, false AS is_uncertain
    FROM (@tables.views.successful_events)
    SEMI JOIN bounds USING (principal, verb, api_group, resource, namespace)
    UNION ALL BY NAME
    -- A success whose API group is unknown proves nothing. But it may have been this request, and then an earlier
    -- success would point at the wrong binding. So it takes part, as one that is not certain.
    SELECT unnest([first, last]) AS ts, principal, verb, refused.api_group, resource, namespace,
           role_id, username, groups, allowed_by, success.api_group IS NULL AS is_uncertain
    FROM successes success
    JOIN (SELECT DISTINCT principal, verb, api_group, resource, namespace FROM bounds) refused
        USING (principal, verb, resource, namespace)
    WHERE cluster = $cluster AND coalesce(success.api_group = refused.api_group, true)
), last_times AS (
    SELECT number, episode.principal, episode.verb, episode.api_group, episode.resource, episode.namespace, success.ts
    FROM (FROM bounds WHERE family IN ($authenticator_family, $forbidden_family)) episode
    ASOF JOIN (SELECT DISTINCT principal, verb, api_group, resource, namespace, ts FROM worked) success
           ON success.principal = episode.principal
          AND success.verb = episode.verb
          AND success.api_group = episode.api_group
          AND success.resource = episode.resource
          AND success.namespace = episode.namespace
          AND success.ts <= episode.first_seen
)
-- One moment can have several successes. Taking the least makes the choice the same every time.
SELECT number, unnest(min({ts: ts, role_id: role_id, groups: groups, allowed_by: allowed_by, username: username}))
FROM worked
JOIN last_times USING (principal, verb, api_group, resource, namespace, ts)
WHERE NOT is_uncertain
GROUP BY number;

-- name: caller_hints
-- For denials that name nobody: the five addresses and programs that most often got a 401 in the same seconds.
WITH named_denials AS (
    SELECT DISTINCT ts
    FROM auth_lines
    WHERE cluster = $cluster AND ts BETWEEN $since AND $until AND kind = 'denied' AND principal <> ''
), nameless_denials AS (
    SELECT *, date_trunc('day', ts) AS day
    FROM {table}
    WHERE principal = '' AND family IN ($authenticator_family, $unauthorized_family)
), seconds AS (
    -- A second in which a named principal was denied too would point at the wrong caller.
    SELECT DISTINCT number, date_trunc('second', ts) AS second
    FROM nameless_denials
    JOIN bounds USING (family, principal, reason, day)
    WHERE ts BETWEEN first_seen AND last_seen AND ts NOT IN (FROM named_denials)
), callers AS (
    SELECT number, concat(source_ip, ' (', split_part(user_agent, ' ', 1), ')') AS hint, count(*) AS times
    FROM audit_requests
    JOIN seconds ON date_trunc('second', ts) = second
    WHERE cluster = $cluster AND ts BETWEEN $since AND $until AND code = 401
    GROUP BY ALL
)
SELECT number, arg_min(hint, (-times, hint), 5) AS hints
FROM callers
GROUP BY number;

-- name: page
-- The fields of the episodes from $first to $last.
WITH samples AS (
    -- Among the denials of one moment the line's text decides, so that the order of arrival does not.
    SELECT number,
           arg_min(message, (ts, raw)) AS first_message,
           arg_min(raw, (ts, raw)) AS first_line,
           unnest(arg_max(
               {
                   message: message, last_line: raw, name: name, username: username, user_agent: user_agent,
                   role: role, provider: provider, audience: audience
               },
               (ts, raw)
           ))
    FROM end_lines
    WHERE number BETWEEN $first AND $last
    GROUP BY number
), callers AS (
    SELECT number,
           list_sort(list(session) FILTER (session <> ''))[:$most_sessions] AS sessions,
           max(newest)[2] AS role_id
    FROM denied_sessions
    WHERE number BETWEEN $first AND $last
    GROUP BY number
), successes AS (
    SELECT number, ts AS success_at, role_id AS success_role_id, username AS success_username,
           groups AS success_groups, allowed_by
    FROM last_successes
)
SELECT number, first_seen, last_seen, denials, pulled, time_unknown, success_at,
       coalesce(sessions, []) AS sessions,
       coalesce(
           COLUMNS(* EXCLUDE (number, day, first_seen, last_seen, denials, pulled, time_unknown, success_at, sessions)),
           ''
       ) AS "\0"
FROM bounds
LEFT JOIN samples USING (number)
LEFT JOIN callers USING (number)
LEFT JOIN successes USING (number)
WHERE number BETWEEN $first AND $last
ORDER BY number;

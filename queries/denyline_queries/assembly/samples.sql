-- name: members
-- How many episodes each incident has, and their rows if they are at most $most.
WITH own AS (
    SELECT rowid AS row_id, incident FROM episodes WHERE cluster = $cluster AND incident IN (SELECT unnest($ids::VARCHAR[]))
), sizes AS (
    SELECT incident, count(*) AS episodes FROM own GROUP BY ALL
), small AS (
    SELECT incident, list(row_id) AS row_ids FROM own JOIN sizes USING (incident) WHERE episodes <= $most GROUP BY ALL
)
FROM sizes LEFT JOIN small USING (incident);

-- name: choose
-- The choice depends on the episodes alone, and not on the order in which they were stored.
WITH own AS MATERIALIZED (
    SELECT rowid AS row_id, cause, principal, reason, verb, api_group, resource, namespace, groups,
           first_seen, last_seen, success_at, (is_node, is_own_read) AS caller
    FROM episodes
    WHERE cluster = $cluster AND incident = $incident
), requests AS (
    SELECT verb, api_group, resource, namespace, max(last_seen) AS last_seen FROM own GROUP BY ALL
), newest_requests AS (
    FROM requests ORDER BY last_seen DESC, verb DESC, api_group DESC, resource DESC, namespace DESC LIMIT $most
), ends AS (
    -- Of each principal: its first, its last of each verb, and the first whose request had once worked.
    -- One role can serve nodes, people and denyline itself, and the severity depends on which were denied.
    SELECT principal, caller, verb, min(first_seen) AS first, max(last_seen) AS last,
           min(first_seen) FILTER (success_at IS NOT NULL) AS first_after_success
    FROM own
    GROUP BY ALL
), candidates AS (
    SELECT own.*, 'newest' AS chosen_as, concat_ws(' ', api_group, resource, namespace) AS request
    FROM own SEMI JOIN newest_requests USING (verb, api_group, resource, namespace, last_seen)
    UNION ALL BY NAME
    SELECT own.*, 'first' AS chosen_as FROM own JOIN ends USING (principal, caller, verb) WHERE first_seen = first
    UNION ALL BY NAME
    SELECT own.*, 'last' AS chosen_as FROM own JOIN ends USING (principal, caller, verb) WHERE last_seen = last
    UNION ALL BY NAME
    SELECT own.*, 'worked' AS chosen_as FROM own JOIN ends USING (principal, caller, verb)
    WHERE first_seen = first_after_success AND success_at IS NOT NULL
), chosen AS (
    SELECT arg_max(row_id, (reason, api_group, resource, namespace, groups)) AS row_id
    FROM candidates
    GROUP BY chosen_as, request, principal, caller, verb
    UNION
    -- Any of these may be what hurt a rollout.
    SELECT row_id
    FROM own
    SEMI JOIN (SELECT started, ended FROM rollouts WHERE cluster = $cluster) ON first_seen <= ended AND last_seen >= started
    WHERE NOT list_contains($routine_causes, cause)
)
SELECT list(row_id) AS row_ids, (SELECT count(*) FROM requests) AS requests FROM chosen;

-- name: tally
WITH alike AS (
    SELECT principal, sessions, sum(denials) AS denials
    FROM episodes
    WHERE cluster = $cluster AND incident = $incident
    GROUP BY ALL
), named AS (
    SELECT principal, list(DISTINCT session) AS sessions
    FROM (SELECT principal, unnest(string_split(sessions, chr(10))) AS session FROM alike WHERE sessions <> '')
    GROUP BY ALL
)
SELECT principal, denials, coalesce(named.sessions, []) AS sessions
FROM (SELECT principal, sum(denials)::BIGINT AS denials FROM alike GROUP BY ALL)
LEFT JOIN named USING (principal);

-- name: first_node_named_again
-- Old nodes are granted from a cache all along, so only an instance that was denied, or a new one, counts.
SELECT min(CASE WHEN granted > $after THEN granted ELSE last_granted END)
FROM instances
WHERE cluster = $cluster
  AND role = $role
  AND last_granted > $after
  AND (denied IS NOT NULL OR called > $after);

-- name: worked_by_the_rollup
-- The denied requests of `principals` that have worked since. The rollup has only each day's first and last success,
-- so the true first one may be earlier than `in_rollup`.
WITH awaited AS (
    SELECT principals.*, verb, api_group, resource, namespace
    FROM episodes
    JOIN principals USING (incident, principal)
    WHERE cluster = $cluster
), later AS (
    SELECT awaited.*, first, last, success.api_group AS group_that_worked
    FROM awaited
    JOIN successes success USING (principal, verb, resource, namespace)
    WHERE cluster = $cluster AND last > after AND coalesce(success.api_group = awaited.api_group, true)
)
SELECT * EXCLUDE (first, last, group_that_worked), least(min(first) FILTER (first > after), min(last)) AS in_rollup
FROM later
-- A success whose API group is unknown counts, so that old incidents stay resolved. It does not where the principal
-- also uses a resource of that name in another group.
WHERE group_that_worked IS NOT NULL OR NOT EXISTS (
    FROM successes namesake
    WHERE namesake.cluster = $cluster AND namesake.principal = later.principal AND namesake.resource = later.resource
      AND namesake.api_group <> later.api_group
)
GROUP BY ALL;

-- name: first_successes
-- Where a file shows that a pulled denial ended, only the first pulled success counts, if there is one.
WITH events AS MATERIALIZED (
    SELECT DISTINCT principal, verb, api_group, resource, namespace, ts, imported IS NULL AS pulled
    FROM (@tables.views.successful_events)
    SEMI JOIN worked USING (principal, verb, api_group, resource, namespace)
), next_of_each_origin AS (
    SELECT request.*, events.ts
    FROM (SELECT *, unnest([true, false]) AS pulled FROM worked) request
    ASOF LEFT JOIN events
           ON events.principal = request.principal
          AND events.verb = request.verb
          AND events.api_group = request.api_group
          AND events.resource = request.resource
          AND events.namespace = request.namespace
          AND events.pulled = request.pulled
          AND events.ts > request.after
), requests AS (
    SELECT incident, principal,
           CASE
               WHEN needs_pulled AND count(ts) FILTER (NOT pulled) > 0 THEN min(ts) FILTER (pulled)
               ELSE least(in_rollup, min(ts))
           END AS ts
    FROM next_of_each_origin
    GROUP BY incident, principal, verb, api_group, resource, namespace, needs_pulled, in_rollup
)
SELECT incident, principal, min(ts) AS ts FROM requests WHERE ts IS NOT NULL GROUP BY ALL;

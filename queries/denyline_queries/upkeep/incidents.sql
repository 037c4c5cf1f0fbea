-- name: new_episodes
SELECT @upkeep.outdated.outline, date_trunc('day', first_seen) AS day
FROM episodes
WHERE cluster = $cluster AND incident = '';

-- name: inherited_ids
-- The incidents that held the denials of the new episodes, from the episodes that those replace.
WITH new AS (
    @new_episodes
), old AS (
    SELECT *, date_trunc('day', first_seen) AS day FROM replaced
), vanished AS (
    FROM old ANTI JOIN new USING (family, principal, reason, verb, api_group, resource, namespace, day)
    WHERE family IN ($rollout_family, $unauthorized_family, $tool_family, $pod_family)
)
SELECT new.key, new.day, old.incident
FROM new
JOIN old USING (family, principal, reason, verb, resource, namespace, day)
WHERE old.first_seen <= new.last_seen AND new.first_seen <= old.last_seen
  -- An episode of the first store format may hold the denials of several API groups, under the last one's.
  AND (old.api_group = new.api_group OR old.key = new.key)
UNION
-- Late evidence can turn a vague episode into one that names its principal or its reason.
SELECT new.key, new.day, vanished.incident
FROM new
JOIN vanished ON vanished.first_seen <= new.last_seen AND new.first_seen <= vanished.last_seen
WHERE CASE vanished.family
    WHEN $rollout_family THEN vanished.principal = new.principal
    WHEN $pod_family THEN vanished.reason = new.reason AND vanished.namespace IN ('', new.namespace)
    ELSE new.family = $authenticator_family
END;

-- name: days
-- Each day's episodes of each key, as one run. An incident only ever ends at a gap of over a day.
WITH own AS MATERIALIZED (
    SELECT key, cause, trigger_id, incident, first_seen, last_seen, success_at, date_trunc('day', first_seen) AS day
    FROM episodes
    WHERE cluster = $cluster AND key IN (SELECT unnest($keys::VARCHAR[]))
), runs AS (
    SELECT key, cause, trigger_id, day, count(*) AS episodes,
           min((first_seen, success_at)) AS first, max((first_seen, last_seen)) AS last
    FROM own
    GROUP BY ALL
), former AS (
    SELECT key, day, list(incident) AS ids
    FROM (SELECT key, day, incident FROM own WHERE incident <> '' UNION FROM (@inherited_ids))
    GROUP BY ALL
)
SELECT key, cause, trigger_id, episodes, first[1] AS first_seen, first[2] AS success_at,
       last[1] AS last_began, last[2] AS last_seen, coalesce(ids, []) AS former_ids
FROM runs
LEFT JOIN former USING (key, day);

-- name: give_episodes_their_incidents
UPDATE episodes
SET incident = memberships.id
FROM memberships
WHERE cluster = $cluster AND episodes.key = memberships.key AND first_seen BETWEEN since AND until
  AND incident <> memberships.id;

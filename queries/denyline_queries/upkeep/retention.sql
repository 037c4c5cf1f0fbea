-- name: is_old
-- An old file that was imported lately counts from its import.
(ts < $before AND (imported IS NULL OR imported < $before));

-- name: record_thinned_days
INSERT INTO thinned
SELECT DISTINCT cluster, date_trunc('day', ts)
FROM (
    SELECT cluster, ts, imported FROM auth_lines
    UNION ALL
    SELECT cluster, ts, imported FROM audit_requests
    UNION ALL
    SELECT cluster, ts, imported FROM unparsed
)
WHERE @is_old
EXCEPT
FROM thinned;

-- name: recovery_times
SELECT episode.cluster, principal, incident.resolved_at
FROM episodes episode
JOIN incidents incident ON incident.id = episode.incident;

-- name: thin_auth_lines
-- A routine line is one whose text was not kept. The rollup has each day's first and last grant.
DELETE FROM auth_lines line
WHERE @is_old
  AND raw IS NULL
  -- The grants before and after an incident stay.
  AND NOT EXISTS (
      FROM (
          SELECT cluster, principal, unnest([success_at, first_seen]) AS moment FROM episodes
          UNION
          @recovery_times
      ) kept
      WHERE line.kind = 'granted'
        AND kept.cluster = line.cluster
        AND kept.principal = line.principal
        AND kept.moment = line.ts
  )
  -- So do the lines around a denial, since its session is on an STS line up to 30 seconds before it.
  AND NOT EXISTS (
      FROM (
          SELECT DISTINCT cluster, principal,
                 unnest([date_trunc('minute', ts), date_trunc('minute', ts - INTERVAL 30 SECOND)]) AS minute
          FROM auth_lines
          WHERE kind = 'denied' AND ts < $before + INTERVAL 1 MINUTE
      ) denial
      WHERE denial.cluster = line.cluster
        AND denial.principal = line.principal
        AND denial.minute = date_trunc('minute', line.ts)
  );

-- name: thin_audit_requests
DELETE FROM audit_requests request
WHERE @is_old
  AND raw IS NULL
  -- The allowed requests before and after an incident stay.
  AND NOT EXISTS (
      FROM (
          SELECT cluster, principal, success_at AS moment FROM episodes
          UNION
          @recovery_times
      ) kept
      WHERE kept.cluster = request.cluster
        AND kept.principal = request.principal
        AND kept.moment = request.ts
  );

-- name: thin_callers
-- Pipelines make up a session for every run, so only a person outlives the events that name them.
DELETE FROM callers caller
WHERE last_seen < $before
  AND NOT @reports.people.is_person
  AND NOT EXISTS (
      FROM (
          SELECT cluster, principal, unnest([session, username]) AS name FROM auth_lines WHERE ts < $before
          UNION
          SELECT cluster, principal, unnest([session, username]) FROM audit_requests WHERE ts < $before
      ) kept
      WHERE kept.cluster = caller.cluster AND kept.principal = caller.principal AND kept.name = caller.name
  );

-- name: drop_settled_messages
DELETE FROM outbox WHERE state NOT IN ('waiting', 'refused') AND due < $before;

-- name: drop_notices
DELETE FROM notices WHERE ts < $before;

-- name: drop_expired_mutes
DELETE FROM mutes WHERE expires < $before;

-- name: drop_events
DELETE FROM {table} WHERE @is_old;

-- name: drop_changes
-- aws-auth can go unchanged for years. So each cluster keeps the newest write of it whose content is known, and the
-- newest whose content is not. The newest write of an RBAC object stays too, or an older copy of it would count again.
DELETE FROM changes
WHERE @is_old
  AND rowid NOT IN (
      SELECT arg_max(rowid, ts)
      FROM changes
      WHERE kind = 'aws-auth' AND NOT is_lookalike AND NOT is_refused
      GROUP BY cluster, body IS NULL
      UNION ALL
      SELECT arg_max(rowid, ts) FROM changes WHERE kind = 'rbac' AND NOT is_lookalike GROUP BY cluster, target
  );

-- name: drop_bodies
DELETE FROM bodies
WHERE (cluster, chain) NOT IN (SELECT (cluster, chain) FROM bodies SEMI JOIN changes USING (cluster, body));

-- name: drop_facts
-- The newest version of a thing's state stays. A launch or an update is an event, and goes.
DELETE FROM facts
WHERE last < $before
  AND (
      kind IN ('launch', 'failed-activity', 'warm-pool-move', 'update')
      OR rowid NOT IN (SELECT arg_max(rowid, first) FROM facts GROUP BY cluster, kind, subject)
  );

-- name: cutoffs_for_derived_rows
WITH oldest AS (
    SELECT cluster, min(ts) AS ts FROM auth_lines GROUP BY ALL
    UNION ALL
    SELECT cluster, min(ts) FROM audit_requests GROUP BY ALL
    UNION ALL
    SELECT cluster, min(ts) FROM app_errors GROUP BY ALL
    UNION ALL
    SELECT cluster, min(ts) FROM changes WHERE imported >= $before GROUP BY ALL
)
SELECT name AS cluster, least($before, min(ts)) AS before
FROM clusters
LEFT JOIN oldest ON oldest.cluster = clusters.name
GROUP BY name;

-- name: drop_minutes
DELETE FROM minutes WHERE cluster = $cluster AND minute < $before;

-- name: drop_successes
DELETE FROM successes WHERE cluster = $cluster AND day < $before;

-- name: drop_instances
DELETE FROM instances WHERE cluster = $cluster AND last_called < $before;

-- name: drop_callers
DELETE FROM callers WHERE cluster = $cluster AND last_seen < $before;

-- name: drop_rollouts
DELETE FROM rollouts WHERE cluster = $cluster AND ended < $before;

-- name: drop_closed_incidents
DELETE FROM incidents WHERE cluster = $cluster AND last_seen < $before AND status <> 'open';

-- name: drop_episodes_without_incident
DELETE FROM episodes WHERE cluster = $cluster AND last_seen < $before AND incident NOT IN (SELECT id FROM incidents);

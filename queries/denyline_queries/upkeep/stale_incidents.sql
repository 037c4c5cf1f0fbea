-- name: live
FROM incidents WHERE cluster = $cluster AND NOT retired;

-- name: due_to_go_quiet
SELECT key FROM (@live) WHERE recheck_at <= $now;

-- name: with_new_successes
-- A late line can show an earlier recovery.
SELECT key FROM (@live) WHERE resolved_at >= $since
UNION
-- A request that was denied has worked since.
SELECT episode.key
FROM episodes episode
JOIN successes success USING (cluster, principal, verb, api_group, resource, namespace)
WHERE cluster = $cluster
  AND success.last >= $since
  AND success.last >= episode.last_seen
  AND episode.incident IN (SELECT id FROM (@live) WHERE status <> 'resolved');

-- name: with_new_history
SELECT key
FROM (@live)
WHERE (status <> 'resolved' OR resolved_at >= $since)
  AND (
      $for_all
      OR id IN (
          SELECT incident
          FROM episodes
          WHERE cluster = $cluster AND @upkeep.bearings.owner IN (SELECT unnest($owners::VARCHAR[]))
      )
  );

-- name: near_rollouts
-- A fault that is in force can fail a rollout that EKS recorded, without any new denial.
SELECT key
FROM (@live)
WHERE NOT list_contains($routine_causes, cause)
  AND (last_seen >= $since OR resolved_at >= $since OR ($any_recorded AND status <> 'resolved'));

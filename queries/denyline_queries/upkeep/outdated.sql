-- name: create_recut
CREATE OR REPLACE TEMP TABLE recut (strand UBIGINT, family VARCHAR, day TIMESTAMP);

-- name: create_replaced
CREATE OR REPLACE TEMP TABLE replaced AS SELECT @outline FROM episodes LIMIT 0;

-- name: outline
key, incident, family, principal, reason, verb, api_group, resource, namespace, first_seen, last_seen;

-- name: strand
-- Of a denial or an episode. A pod's error can change its principal and its reason when other lines arrive, so those
-- are no part of it. Two strands with one hash are merely cut together.
hash(
    family,
    if(family IN ($authenticator_family, $forbidden_family), coalesce(principal, ''), ''),
    if(family IN ($forbidden_family, $pod_family), coalesce(verb, ''), ''),
    if(family IN ($forbidden_family, $pod_family), coalesce(resource, ''), ''),
    if(family = $forbidden_family, coalesce(api_group, ''), ''),
    if(family = $forbidden_family, coalesce(namespace, ''), '')
);

-- name: possible_denials
-- The rows from which denials are made, which are far quicker to list.
SELECT $authenticator_family AS family, ts, principal, reason FROM auth_lines
WHERE cluster = $cluster AND ts >= $nearby_since AND kind = 'denied'
UNION ALL BY NAME
SELECT if(code = 401, $unauthorized_family, $forbidden_family) AS family, ts, principal, username,
       verb, api_group, resource, namespace
FROM audit_requests
WHERE cluster = $cluster AND ts >= $nearby_since AND code IN (401, 403)
UNION ALL BY NAME
SELECT if(source = 'tool', $tool_family, $pod_family) AS family, ts, action AS verb, resource
FROM app_errors
WHERE cluster = $cluster AND ts >= $first_day;

-- name: principals_of_new_lines
SELECT DISTINCT principal FROM auth_lines WHERE cluster = $cluster AND ts BETWEEN $since AND $until;

-- name: has_new_notes
EXISTS (FROM auth_lines WHERE cluster = $cluster AND ts BETWEEN $since AND $until AND kind = 'note' AND reason <> '');

-- name: has_linked_app_errors
-- A record of CloudTrail lends its caller to other errors, and an old SDK its reason. A guessed time may be far from theirs.
EXISTS (
    FROM app_errors
    WHERE cluster = $cluster AND ts BETWEEN $nearby_since AND $nearby_until
      AND (source = 'cloudtrail' OR guessed OR reason IN ($sdk_too_old_reason, $sdk_lacks_sts_reason))
);

-- name: is_of_eks
-- EKS's own refusals have no episode until a change explains them.
starts_with(username, 'eks:');

-- name: mark_strands_with_new_events
INSERT INTO recut
WITH denials AS (
    SELECT *, @strand AS strand FROM (@possible_denials)
), touched AS (
    SELECT strand
    FROM denials
    WHERE ts BETWEEN $since AND $until
       -- Other lines nearby give a denial its session or its caller, or stand in for a 401.
       OR (
           family IN ($authenticator_family, $unauthorized_family)
           AND ts BETWEEN $nearby_since AND $nearby_until
           AND (family = $unauthorized_family OR principal = '' OR principal IN (@principals_of_new_lines))
       )
       OR (family = $pod_family AND @has_linked_app_errors)
       -- Any new denial may be the cause of what a tool printed.
       OR family = $tool_family
    UNION
    -- What arrives late may be a later denial's last success, or the authenticator's word on why it happened.
    SELECT strand
    FROM denials
    WHERE ts > $until
      AND (
          principal IN (SELECT DISTINCT principal FROM (@tables.views.successful_events))
          OR (family = $authenticator_family AND (reason = $name_lookup_reason OR @has_new_notes))
          OR @is_of_eks
      )
)
SELECT DISTINCT strand, family, date_trunc('day', ts) AS day
FROM denials
SEMI JOIN touched USING (strand)
WHERE family <> $forbidden_family OR ts >= $since;

-- name: of_changed_owners
-- The episodes of denials whose bearing has changed.
SELECT rowid AS row_id, family, first_seen, last_seen, @strand AS strand, @upkeep.bearings.owner AS owner
FROM episodes
WHERE cluster = $cluster AND first_seen >= $since AND denials > 0 AND family NOT IN ($aws_auth_family, $rollout_family)
  AND owner IN (SELECT unnest($owners::VARCHAR[]));

-- name: mark_strands_across_cuts
INSERT INTO recut
SELECT strand, family, date_trunc('day', first_seen)
FROM (@of_changed_owners) episode
ASOF JOIN cuts ON cuts.owner = episode.owner AND cuts.changed_at <= episode.last_seen
WHERE cuts.changed_at > episode.first_seen
EXCEPT
FROM recut;

-- name: days_to_cut_again
-- Runs of days that hold about $events events each.
WITH counts AS (
    SELECT date_trunc('day', minute) AS day, auth_lines + audit_requests AS events
    FROM minutes
    WHERE cluster = $cluster AND minute >= (SELECT min(day) FROM recut)
    UNION ALL
    SELECT date_trunc('day', ts) AS day, 1 AS events
    FROM app_errors
    WHERE cluster = $cluster AND ts >= (SELECT min(day) FROM recut)
), days AS (
    SELECT day, (sum(sum(events)) OVER (ORDER BY day) - 1) // $events AS slice
    FROM counts
    GROUP BY day
)
SELECT min(day) AS start, max(day) + INTERVAL 1 DAY - INTERVAL 1 MICROSECOND AS "end", list(DISTINCT family) AS families
FROM days
JOIN recut USING (day)
GROUP BY slice
ORDER BY start;

-- name: row_ids_to_cut_again
SELECT row_id
FROM (
    SELECT rowid AS row_id, @strand AS strand, date_trunc('day', first_seen) AS day
    FROM episodes
    WHERE cluster = $cluster AND first_seen >= $since
)
SEMI JOIN recut USING (strand, day);

-- name: row_ids_to_diagnose_again
SELECT row_id FROM (@of_changed_owners) ORDER BY first_seen;

-- name: note_replaced
INSERT INTO replaced
SELECT @outline FROM episodes WHERE rowid IN (FROM row_ids);

-- name: keys_that_lose_or_gain
SELECT key FROM replaced
UNION
SELECT key FROM episodes WHERE cluster = $cluster AND incident = '';

-- Each source gives its denials in $cluster from $since to $until.

-- name: columns
-- No rows, with the columns that only some sources have.
SELECT NULL::VARCHAR AS message, NULL::VARCHAR AS session, NULL::VARCHAR AS name, NULL::VARCHAR AS username,
       NULL::VARCHAR AS user_agent, NULL::VARCHAR AS role, NULL::VARCHAR AS provider, NULL::VARCHAR AS audience
WHERE false;

-- name: of_authenticator
SELECT $authenticator_family AS family, ts, guessed, imported, principal, reason,
       '' AS verb, '' AS api_group, '' AS resource, '' AS namespace, '' AS groups, message, raw
FROM auth_lines
WHERE cluster = $cluster AND ts BETWEEN $since AND $until AND kind = 'denied';

-- name: unauthorized
-- An authentication denial counts once, from the authenticator's line. A 401 stands in only where that log has no
-- line within a minute of it.
SELECT $unauthorized_family AS family, ts, guessed, imported, '' AS principal, $unauthorized_reason AS reason,
       '' AS verb, '' AS api_group, '' AS resource, '' AS namespace, '' AS groups, raw
FROM audit_requests
WHERE cluster = $cluster AND ts BETWEEN $since AND $until AND code = 401
  AND date_trunc('minute', ts) NOT IN (
      SELECT unnest([minute - INTERVAL 1 MINUTE, minute, minute + INTERVAL 1 MINUTE])
      FROM minutes
      WHERE cluster = $cluster
        AND minute BETWEEN $since - INTERVAL 1 MINUTE AND $until + INTERVAL 1 MINUTE
        AND auth_lines > 0
  );

-- name: forbidden
SELECT $forbidden_family AS family, ts, guessed, imported, principal, decision AS reason,
       verb, api_group, resource, namespace, groups, message, raw,
       session, name, username, user_agent
FROM audit_requests
WHERE cluster = $cluster AND ts BETWEEN $since AND $until AND code = 403;

-- name: pod_names
SELECT DISTINCT pod
FROM app_errors
WHERE cluster = $cluster AND ts BETWEEN $since AND $until AND pod IS NOT NULL;

-- name: with_true_reasons
-- An SDK that is too old for the Pod Identity agent, or has no STS module, says so once as it starts. From then on it
-- only says that it has no credentials. So a pod's later errors get the reason of that first one. Lines that name no
-- pod are taken to be of one pod if they were imported together.
WITH old_sdks AS (
    SELECT namespace, pod, CASE pod WHEN '' THEN imported END AS paste, min(ts) AS turned_down_at,
           min(reason) AS true_reason
    FROM app_errors
    WHERE cluster = $cluster AND reason IN ($sdk_too_old_reason, $sdk_lacks_sts_reason)
    GROUP BY ALL
)
SELECT errors.* REPLACE (
           CASE
               WHEN reason = $no_role_reason AND ts >= turned_down_at THEN true_reason
               ELSE reason
           END AS reason
       ),
       workloads.workload
FROM app_errors errors
LEFT JOIN workloads ON workloads.pod = errors.pod
LEFT JOIN old_sdks
       ON old_sdks.namespace = errors.namespace
      AND old_sdks.pod = errors.pod
      AND old_sdks.paste IS NOT DISTINCT FROM CASE errors.pod WHEN '' THEN imported END
WHERE cluster = $cluster AND ts BETWEEN $since AND $until;

-- name: counted_once
-- A refusal that both a pod's log and CloudTrail show counts once, from CloudTrail, which knows who called: the
-- service account, the role, and the token's provider and audience. The workload's other errors borrow that caller.
WITH trail AS MATERIALIZED (
    FROM (@with_true_reasons) WHERE source = 'cloudtrail'
), trail_by_request AS (
    SELECT DISTINCT ON (request_id) * FROM trail WHERE request_id <> ''
), repeats AS MATERIALIZED (
    -- A line's record in CloudTrail has its request id. Where it printed none, the record has its reason and its
    -- namespace, and is from 10 seconds before it to 2 seconds after.
    SELECT line.ts, line.digest, line.namespace, line.workload, line.reason,
           CASE
               WHEN same.subject IS NOT NULL
                   THEN (same.subject, same.role, same.provider, same.audience)
               WHEN line.request_id = ''
                AND near.ts >= line.ts - INTERVAL 10 SECOND
                AND line.namespace IN ('', near.namespace)
                   THEN (near.subject, near.role, near.provider, near.audience)
           END::STRUCT(subject VARCHAR, role VARCHAR, provider VARCHAR, audience VARCHAR) AS caller_in_trail
    FROM (
        FROM (@with_true_reasons)
        WHERE source <> 'cloudtrail'
          AND (reason IN (SELECT reason FROM trail) OR request_id IN (SELECT request_id FROM trail_by_request))
    ) line
    LEFT JOIN trail_by_request same USING (request_id)
    ASOF LEFT JOIN trail near ON near.reason = line.reason AND near.ts <= line.ts + INTERVAL 2 SECOND
    WHERE caller_in_trail IS NOT NULL
), callers AS (
    SELECT namespace, workload, reason, min(caller_in_trail) AS caller
    FROM repeats
    GROUP BY ALL
)
FROM trail
UNION ALL BY NAME
SELECT printed.* REPLACE (
           coalesce(caller.subject, subject) AS subject,
           coalesce(caller.role, role) AS role,
           coalesce(caller.provider, provider) AS provider,
           coalesce(caller.audience, audience) AS audience,
           -- A subject reads system:serviceaccount:NAMESPACE:NAME.
           coalesce(nullif(split_part(caller.subject, ':', 3), ''), printed.namespace) AS namespace
       )
FROM (FROM (@with_true_reasons) WHERE source <> 'cloudtrail') printed
ANTI JOIN repeats USING (ts, digest, namespace, workload, reason)
LEFT JOIN callers USING (namespace, workload, reason);

-- name: as_denials
-- The principal is the most telling name there is. A role whose session is an instance is the node's, which every
-- pod on it can fall back to, so the workload says more.
SELECT CASE source WHEN 'tool' THEN $tool_family ELSE $pod_family END AS family,
       ts,
       guessed,
       imported,
       CASE
           WHEN subject <> '' THEN subject
           WHEN role <> '' AND session NOT LIKE 'i-%' THEN role
           WHEN pod <> '' THEN 'pod ' || concat_ws('/', nullif(namespace, ''), workload)
           ELSE role
       END AS principal,
       reason,
       action AS verb,
       '' AS api_group,
       resource,
       namespace,
       '' AS groups,
       message,
       message AS raw,
       CASE WHEN session LIKE 'i-%' THEN session END AS session,
       pod AS name,
       subject AS username,
       role,
       provider,
       audience
FROM (@counted_once);

-- "The refused" are those who have a stored episode of 403s, or a 403 from $since on that may not be in one yet.

-- name: reasons_that_allowed_the_refused
-- The authorizer's reason for allowing a request names the binding that did it.
SELECT DISTINCT allowed_by
FROM successes
WHERE cluster = $cluster
  AND allowed_by <> ''
  AND principal IN (
      SELECT principal FROM episodes WHERE cluster = $cluster AND family = $forbidden
      UNION
      SELECT principal FROM audit_requests WHERE cluster = $cluster AND code = 403 AND ts >= $since
  );

-- name: writes_that_name_the_refused
-- One write of each version of a binding that has one of the refused among its subjects.
WITH refused AS (
    SELECT username, groups
    FROM audit_requests
    WHERE cluster = $cluster AND code = 403 AND ts >= $since
    UNION
    SELECT username, groups
    FROM episodes
    WHERE cluster = $cluster AND family = $forbidden
), names AS (
    -- A subject is a user, a group, or the NAME in system:serviceaccount:NAMESPACE:NAME.
    SELECT unnest([username, split_part(username, ':', 4)] || string_split(groups, chr(10))) AS name FROM refused
), versions AS (
    SELECT any_value(head) AS head, unnest(string_split(subjects, chr(10))) AS name
    FROM changes
    WHERE cluster = $cluster AND kind = 'rbac' AND NOT is_lookalike AND subjects <> ''
    GROUP BY target, body, subjects
)
SELECT DISTINCT head FROM versions SEMI JOIN names USING (name);

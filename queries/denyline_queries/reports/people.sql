-- name: is_person
-- Of a row of `callers`. IAM Identity Center names each session after its person, and so do most who federate.
(contains(lower(principal), ':role/awsreservedsso_') OR regexp_full_match(name, '[^@]+@[\w.-]+\.[A-Za-z]{2,}'));

-- name: behind_roles
WITH people AS (
    SELECT min(principal) AS principal,
           arg_max(name, last_seen) AS name,
           coalesce(max(last_granted), max(last_allowed), max(last_forbidden)) AS last_grant
    FROM callers
    WHERE cluster = $cluster AND kind = 'session' AND @is_person
    GROUP BY lower(principal), lower(name)
)
SELECT *, count(*) OVER (PARTITION BY lower(principal)) AS total
FROM people
WHERE last_grant IS NOT NULL
QUALIFY row_number() OVER (PARTITION BY lower(principal) ORDER BY last_grant DESC, name) <= $most
ORDER BY last_grant DESC, name;

-- name: mentions_of_users
WITH docs AS (
    SELECT head AS doc FROM changes WHERE cluster = $cluster
    UNION ALL
    SELECT doc FROM bodies WHERE cluster = $cluster
    UNION ALL
    SELECT doc FROM facts WHERE cluster = $cluster
)
SELECT DISTINCT unnest(regexp_extract_all(doc, '\{[^{}]*"User"[^{}]*\}|username[\\": '']+[^\s\\",]+|role/[\w+=.@/-]+')) AS text
FROM docs
ORDER BY text;

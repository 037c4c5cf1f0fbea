-- name: episodes
SELECT rowid FROM {table} ORDER BY rowid;

-- name: episodes_between
SELECT rowid AS row_id, doc FROM {table} WHERE rowid BETWEEN $first AND $last;

-- name: set_columns_of_episodes
UPDATE {table} episode
SET username = filled.username, groups = filled.groups, sessions = filled.sessions,
    pulled = filled.pulled, is_node = filled.is_node, is_own_read = filled.is_own_read
FROM filled
WHERE episode.rowid = row_id;

-- name: writes_of_aws_auth
SELECT rowid FROM changes WHERE kind = 'aws-auth' ORDER BY rowid;

-- name: create_heads
CREATE TEMP TABLE heads (row_id BIGINT, cluster VARCHAR, head VARCHAR, body UUID, data VARCHAR);

-- name: taken_apart
SELECT rowid AS row_id,
       cluster,
       json_merge_patch(doc, '{"data": null}') AS head,
       doc -> 'data' AS data,
       md5(data)::UUID::VARCHAR AS body
FROM (SELECT rowid, cluster, doc FROM changes WHERE kind = 'aws-auth' AND rowid BETWEEN $first AND $last);

-- name: set_heads
UPDATE changes SET head = heads.head, body = heads.body FROM heads WHERE changes.rowid = row_id;

-- name: set_columns_from_heads
UPDATE changes
SET action = head ->> 'action',
    writer = concat(head ->> 'actor', ' ', head ->> 'user_agent'),
    is_refused = json_exists(head, '$.refused'),
    subjects = coalesce(array_to_string(head ->> '$.document.subjects[*].name', chr(10)), '');

-- name: drop_heads
DROP TABLE heads;

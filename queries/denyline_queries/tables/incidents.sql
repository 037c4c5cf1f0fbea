-- name: names_with_keys
SELECT id, key, serial
FROM incidents
WHERE cluster = $cluster AND NOT retired AND key IN (SELECT unnest($keys::VARCHAR[]));

-- name: with_ids
SELECT id, cluster, key, serial, cause, severity, status, first_seen, last_seen, resolved_at, recheck_at, pulled, doc, retired
FROM incidents
WHERE id IN (SELECT unnest($ids::VARCHAR[]));

-- name: last_serial
SELECT coalesce(max(serial), 0) FROM incidents;

-- name: ids_in_use
SELECT id FROM incidents WHERE id IN (SELECT unnest($ids::VARCHAR[]));

-- name: delete
DELETE FROM incidents WHERE id IN (SELECT unnest($ids::VARCHAR[]));

-- name: retire
-- Those that were merged into it follow it, so that an old id is never more than one step from a live incident.
UPDATE incidents
SET retired = true, merged_into = successor
FROM (SELECT unnest($ids::VARCHAR[]) AS old_id, unnest($successors::VARCHAR[]) AS successor)
WHERE coalesce(merged_into, id) = old_id;

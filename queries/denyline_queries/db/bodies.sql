-- name: stored_among
SELECT body::VARCHAR FROM bodies WHERE cluster = $cluster AND body IN (SELECT unnest($bodies::UUID[]));

-- name: last_chain
SELECT cluster, body::VARCHAR AS body, chain, link, doc
FROM bodies
WHERE cluster = $cluster AND chain = (SELECT max(chain) FROM bodies WHERE cluster = $cluster)
ORDER BY link;

-- name: chains_with
-- The digests come as lines of one text, since a long list is slow to bind.
SELECT cluster, body::VARCHAR AS body, chain, link, doc
FROM bodies
WHERE cluster = $cluster
  AND chain IN (
      SELECT chain
      FROM bodies
      WHERE cluster = $cluster AND body IN (SELECT unnest(string_split($bodies, chr(10)))::UUID)
  )
ORDER BY chain, link;

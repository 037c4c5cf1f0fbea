-- name: memory_in_use
-- In bytes: the blocks that were read from the file, and all the rest.
SELECT sum(if(is_block, memory_usage_bytes, 0)), sum(if(is_block, 0, memory_usage_bytes))
FROM (SELECT memory_usage_bytes, tag IN ('BASE_TABLE', 'OVERFLOW_STRINGS') AS is_block FROM duckdb_memory());

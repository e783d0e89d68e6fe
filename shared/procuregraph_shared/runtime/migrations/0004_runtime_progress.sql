-- Each node run, without what its message says. A lease that ran out counts as an attempt.
CREATE VIEW runtime.node_runs AS
    SELECT id, run_id, node, payload::json->>'sender' AS sender, stored_at, handled_at,
        worked_seconds,
        greatest(attempts, fence) AS attempts,
        greatest(extract(epoch FROM coalesce(handled_at, now()) - stored_at) - worked_seconds, 0)
            AS waited_seconds
    FROM runtime.messages;

-- How far each run has come.
CREATE VIEW runtime.progress AS
    SELECT run_id, node, count(handled_at) AS handled, count(*) - count(handled_at) AS pending,
        count(parked_at) FILTER (WHERE handled_at IS NULL) AS parked
    FROM runtime.messages GROUP BY run_id, node;

-- How far each run has come, without what its messages say.
CREATE VIEW runtime.progress AS
    SELECT run_id, node, count(handled_at) AS handled, count(*) - count(handled_at) AS pending,
        count(parked_at) FILTER (WHERE handled_at IS NULL) AS parked
    FROM runtime.messages GROUP BY run_id, node;

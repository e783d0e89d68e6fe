-- For each work row, how many rows of the file have its text. NULL if each has one.
ALTER TABLE gateway.workloads ADD repeats integer[];
-- A workload that was read before rows were counted is counted when it is next asked for.
GRANT UPDATE (reading, repeats) ON gateway.workloads TO procuregraph_gateway;

ALTER TABLE gateway.missions
    -- The only catalogue that it may buy from. It is fixed by the time the mission starts.
    ADD catalogue text,
    ADD retries uuid REFERENCES gateway.missions,
    -- Its result has the columns of detail unless a request says otherwise.
    ADD details boolean NOT NULL DEFAULT false,
    -- With these two, a buyer who was cut off finds the mission again and does not buy twice.
    ADD request_sha256 text,
    ADD collected boolean NOT NULL DEFAULT false;
CREATE INDEX ON gateway.missions (retries) WHERE retries IS NOT NULL;

CREATE OR REPLACE VIEW gateway.briefs AS
    SELECT m.id AS mission_id, m.agent, m.brief, m.requested_by, m.sponsor, m.workload_id,
        w.instructions, w.labels, m.work_ids,
        coalesce(cardinality(m.work_ids), w.work_rows) AS work_rows, m.catalogue, m.retries
    FROM gateway.missions m JOIN gateway.workloads w ON w.id = m.workload_id;

CREATE OR REPLACE VIEW gateway.workload_sizes AS
    SELECT id, work_rows, instructions, labels, known_rows, repeats FROM gateway.workloads;
GRANT SELECT ON gateway.workload_sizes TO procuregraph_gateway, procuregraph_verifier;

-- Each mission with itself, and with the other of a stored pair, which has the same file.
CREATE VIEW gateway.linked AS
    SELECT id AS mission_id, id, number FROM gateway.missions
    UNION ALL SELECT follows, id, number FROM gateway.missions WHERE follows IS NOT NULL
    UNION ALL SELECT m.id, first.id, first.number
        FROM gateway.missions m JOIN gateway.missions first ON first.id = m.follows;
GRANT SELECT ON gateway.linked TO procuregraph_gateway;

-- Where a mission's rows are in another workload. A work row that has become known is left out:
-- it was never a hidden check.
CREATE FUNCTION gateway.same_rows(mission_id uuid, workload_id uuid)
RETURNS TABLE (old_id integer, new_id integer) LANGUAGE sql STABLE AS $$
    SELECT old.id, new.id
    FROM gateway.missions m JOIN gateway.rows old ON old.workload_id = m.workload_id
        JOIN gateway.rows new ON new.workload_id = $2 AND new.text = old.text
    WHERE m.id = $1 AND (new.label IS NULL OR old.label IS NOT NULL)
$$;

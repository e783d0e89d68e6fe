-- Each purchase has tranches of its own.
ALTER TABLE verifier.tranches ADD order_id uuid, DROP CONSTRAINT tranches_pkey;
UPDATE verifier.tranches t SET order_id = p.order_id FROM evidence.purchases p
WHERE p.mission_id = t.mission_id;
ALTER TABLE verifier.tranches ADD PRIMARY KEY (order_id, tranche);

CREATE VIEW verifier.order_checks AS
    SELECT order_id, sum(n)::integer AS n, sum(correct)::integer AS correct
    FROM verifier.tranches GROUP BY order_id;
GRANT SELECT ON verifier.order_checks TO procuregraph_evidence, procuregraph_verifier;

-- How far a mission trusts the answers of each order in its file, its own or carried.
CREATE TABLE verifier.trust (
    mission_id uuid,
    order_id uuid,
    -- The tranches after these are doubtful. NULL if the order is not in doubt.
    tranches_kept integer,
    kept_bp integer,
    doubtful_bp integer,
    PRIMARY KEY (mission_id, order_id)
);
GRANT SELECT, INSERT, UPDATE ON verifier.trust TO procuregraph_verifier;

-- A retry's own copy of earlier answers, so that either mission can be forgotten alone.
CREATE TABLE verifier.carried (
    mission_id uuid,
    order_id uuid,
    tranche integer,
    source text NOT NULL,
    row_ids integer[] NOT NULL,
    answers text[] NOT NULL,
    PRIMARY KEY (mission_id, order_id, tranche)
);
-- The known rows that were hidden in the earlier work. No others can stand for its answers.
CREATE TABLE verifier.carried_checks (
    mission_id uuid PRIMARY KEY,
    row_ids integer[] NOT NULL
);
CREATE VIEW verifier.retry_checks AS SELECT mission_id, row_ids FROM verifier.carried_checks;
GRANT SELECT ON verifier.retry_checks TO procuregraph_evidence;

-- Every answer of a mission, in batches. An answer at a later `place` replaces an earlier one.
-- It is a view of what was delivered, so that it can be downloaded however the mission ends.
CREATE VIEW verifier.answers AS
    SELECT batch.*, coalesce(tranche > tranches_kept, false) AS doubtful,
        CASE WHEN tranche > tranches_kept THEN doubtful_bp ELSE kept_bp END AS confidence_bp
    FROM (
        SELECT mission_id, 0 AS place, order_id, tranche, source, row_ids, answers
        FROM verifier.carried
        UNION ALL
        SELECT p.mission_id, p.number, p.order_id, d.tranche, p.provider, d.row_ids, d.answers
        FROM evidence.purchases p JOIN saga.deliveries d ON d.reservation_id = p.order_id
    ) batch LEFT JOIN verifier.trust USING (mission_id, order_id);
GRANT SELECT ON verifier.answers
    TO procuregraph_gateway, procuregraph_evidence, procuregraph_verifier;

-- Only follow-ons of format 1 still read this.
CREATE OR REPLACE VIEW verifier.labelled_rows AS
    SELECT batch.mission_id, batch.tranche, given.id
    FROM verifier.answers batch JOIN gateway.briefs brief USING (mission_id)
        JOIN gateway.workload_sizes workload ON workload.id = brief.workload_id,
        unnest(batch.row_ids, batch.answers) given (id, answer)
    WHERE given.id < workload.work_rows AND given.answer IS NOT NULL;
DROP VIEW verifier.results;

-- The trust in an ended mission's orders, for a retry with this target. If the target has been
-- raised above the confidence in an order, all of that order is doubtful.
CREATE FUNCTION verifier.carriable_trust(earlier uuid, target_bp bigint)
RETURNS SETOF verifier.trust LANGUAGE sql STABLE SET enable_nestloop = on AS $$
    SELECT t.mission_id, t.order_id, CASE WHEN outgrown THEN 0 ELSE tranches_kept END, kept_bp,
        CASE WHEN outgrown THEN coalesce(doubtful_bp, kept_bp) ELSE doubtful_bp END
    FROM gateway.linked JOIN verifier.trust t ON t.mission_id = linked.id
        LEFT JOIN mandate.current m ON m.mission_id = linked.id,
        coalesce($2 > greatest(kept_bp, (m.terms->>'quality_bp')::integer), false) outgrown
    WHERE linked.mission_id = $1
$$;

-- The answer that stands for each row of a mission, or of a stored pair.
CREATE FUNCTION verifier.latest_answers(mission_id uuid)
RETURNS TABLE (id integer, answer text, order_id uuid, tranche integer, source text)
LANGUAGE sql STABLE SET enable_nestloop = on AS $$
    SELECT DISTINCT ON (given.id) given.id, given.answer, a.order_id, a.tranche, a.source
    FROM gateway.linked JOIN gateway.briefs brief ON brief.mission_id = linked.id,
        LATERAL (SELECT * FROM verifier.answers WHERE mission_id = linked.id OFFSET 0) a,
        unnest(a.row_ids, a.answers) given (id, answer)
    WHERE linked.mission_id = $1 AND given.answer IS NOT NULL
    -- A stored follow-on bought every check row again, also those that stand for kept work.
    ORDER BY given.id,
        brief.work_ids IS NULL AND NOT a.doubtful AND given.id >= brief.work_rows DESC,
        linked.number DESC, a.place DESC
$$;

-- An ended mission's answers, under the row ids of another workload, which may have another
-- answer key or other labels. The planner cannot know that both sides of a join may be a whole
-- file, so nested loops are off here, and on again in the functions that look things up by key.
CREATE FUNCTION verifier.carriable(earlier uuid, workload_id uuid, target_bp bigint)
RETURNS TABLE (
    order_id uuid, tranche integer, source text, row_ids integer[], answers text[],
    doubtful boolean, confidence_bp integer
) LANGUAGE sql STABLE SECURITY DEFINER SET search_path = '' SET enable_nestloop = off AS $$
    WITH batches AS (
        SELECT order_id, tranche, source, array_agg(new_id) AS row_ids, array_agg(answer) AS answers
        FROM verifier.latest_answers($1) latest JOIN gateway.same_rows($1, $2) ON old_id = latest.id
        WHERE (SELECT labels = '{}' FROM gateway.workload_sizes WHERE id = $2)
            OR answer IN (SELECT unnest(labels) FROM gateway.workload_sizes WHERE id = $2)
        GROUP BY order_id, tranche, source
    )
    SELECT batches.*, coalesce(tranche > tranches_kept, false),
        CASE WHEN tranche > tranches_kept THEN doubtful_bp ELSE kept_bp END
    FROM batches LEFT JOIN verifier.carriable_trust($1, $3) USING (order_id)
$$;

CREATE FUNCTION verifier.carriable_checks(earlier uuid, workload_id uuid) RETURNS integer[]
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = '' SET enable_nestloop = off AS $$
    SELECT ARRAY(
        SELECT new_id FROM gateway.same_rows($1, $2) WHERE old_id IN (
            SELECT unnest(row_ids) FROM evidence.check_rows WHERE mission_id = $1
            UNION SELECT unnest(row_ids) FROM verifier.carried_checks WHERE mission_id = $1
        )
    )
$$;

CREATE FUNCTION verifier.carry(earlier uuid, mission_id uuid, workload_id uuid, target_bp bigint)
RETURNS void LANGUAGE sql SECURITY DEFINER SET search_path = '' AS $$
    INSERT INTO verifier.carried
    SELECT $2, order_id, tranche, source, row_ids, answers FROM verifier.carriable($1, $3, $4);
    INSERT INTO verifier.trust
    SELECT $2, order_id, tranches_kept, kept_bp, doubtful_bp FROM verifier.carriable_trust($1, $4);
    INSERT INTO verifier.carried_checks VALUES ($2, verifier.carriable_checks($1, $3));
$$;

CREATE FUNCTION verifier.forget(mission_id uuid) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = '' AS $$
    DELETE FROM verifier.carried c WHERE c.mission_id = $1
$$;

GRANT EXECUTE ON FUNCTION verifier.carriable, verifier.carriable_checks TO procuregraph_evidence;
GRANT EXECUTE ON FUNCTION verifier.carriable, verifier.carry, verifier.forget TO procuregraph_gateway;

-- Purchases of format 1 get their trust from their tranches, as `decisions/doubts.py` would give it.
WITH purchase AS (
    SELECT p.mission_id, p.order_id, (m.terms->>'quality_bp')::integer AS target_bp,
        (SELECT body::jsonb->'data' FROM runtime.ledger
            WHERE run_id = p.mission_id AND type = 'fallback.decided') AS fallback,
        (SELECT body::jsonb->'data'->>'reason' FROM runtime.ledger
            WHERE run_id = p.mission_id AND type = 'outcome.remediated') AS reason
    FROM evidence.purchases p JOIN mandate.current m USING (mission_id)
), judged AS (
    SELECT mission_id, order_id, CASE
        WHEN fallback->>'follow_on' IS NOT NULL THEN (fallback #>> '{fallback,tranches_kept}')::integer
        WHEN reason IN ('quality_dropped', 'quality_below_target') THEN (
            SELECT tranche FROM (
                SELECT tranche, sum(correct * 10000 - n * target_bp) OVER (ORDER BY tranche) AS lead
                FROM verifier.tranches t WHERE t.order_id = purchase.order_id
                UNION ALL SELECT 0, 0
            ) running ORDER BY lead DESC, tranche LIMIT 1
        )
    END AS kept
    FROM purchase
)
INSERT INTO verifier.trust
SELECT j.mission_id, order_id, kept,
    (sum(correct) FILTER (WHERE NOT doubtful) + 1) * 10000 / (sum(n) FILTER (WHERE NOT doubtful) + 2),
    (sum(correct) FILTER (WHERE doubtful) + 1) * 10000 / (sum(n) FILTER (WHERE doubtful) + 2)
FROM judged j LEFT JOIN verifier.tranches USING (order_id), coalesce(tranche > kept, false) doubtful
GROUP BY j.mission_id, order_id, kept;

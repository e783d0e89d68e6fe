ALTER TABLE verifier.tranches ADD cells jsonb NOT NULL DEFAULT '[]';

DROP VIEW verifier.order_checks;
CREATE VIEW verifier.order_tranches AS
    SELECT order_id, tranche, jsonb_build_object('n', n, 'correct', correct, 'cells', cells) AS tally
    FROM verifier.tranches;
GRANT SELECT ON verifier.order_tranches TO procuregraph_evidence, procuregraph_verifier;

-- A mix's file as it was last assembled, in batches of one source and like confidence.
CREATE TABLE verifier.assembled (
    mission_id uuid,
    -- It stands for the batch's source and confidence, as an order's id does for a purchase.
    order_id uuid,
    batch integer,
    -- How many purchases had been made.
    purchases integer NOT NULL,
    source text NOT NULL,
    row_ids integer[] NOT NULL,
    answers text[] NOT NULL,
    PRIMARY KEY (mission_id, order_id, batch)
);
-- Its rows, the least sure first. They are kept until the verdict.
CREATE TABLE verifier.rankings (
    mission_id uuid PRIMARY KEY,
    prospects jsonb NOT NULL,
    row_ids integer[] NOT NULL,
    confidences_bp smallint[] NOT NULL
);
GRANT SELECT, INSERT, DELETE ON verifier.assembled, verifier.rankings TO procuregraph_verifier;
CREATE VIEW verifier.ranked_rows AS SELECT * FROM verifier.rankings;
GRANT SELECT ON verifier.ranked_rows TO procuregraph_evidence;

-- An assembly replaces the purchases before it, and is replaced by those after it.
CREATE OR REPLACE VIEW verifier.answers AS
    SELECT batch.*, coalesce(tranche > tranches_kept, false) AS doubtful,
        CASE WHEN tranche > tranches_kept THEN doubtful_bp ELSE kept_bp END AS confidence_bp
    FROM (
        SELECT mission_id, 0 AS place, order_id, tranche, source, row_ids, answers
        FROM verifier.carried
        UNION ALL
        SELECT p.mission_id, 2 * p.number, p.order_id, d.tranche, p.provider, d.row_ids, d.answers
        FROM evidence.purchases p JOIN saga.deliveries d ON d.reservation_id = p.order_id
        UNION ALL
        SELECT mission_id, 2 * purchases + 1, order_id, 1, source, row_ids, answers
        FROM verifier.assembled
    ) batch LEFT JOIN verifier.trust USING (mission_id, order_id);

-- What each provider has answered to the rows that went to it, in this mission or before a retry.
CREATE VIEW verifier.routed AS
    SELECT p.mission_id, p.provider, d.row_ids, d.answers, d.confidences
    FROM evidence.purchases p JOIN saga.deliveries d ON d.reservation_id = p.order_id
    UNION ALL
    SELECT p.mission_id, p.provider, heard.* FROM evidence.purchases p, LATERAL (
        SELECT array_agg(id), array_agg(answer), array_agg(confidence) FROM evidence.auditioned a
        WHERE (a.mission_id, a.provider) = (p.mission_id, p.provider) AND a.id = ANY(p.reused_ids)
    ) heard WHERE p.reused_ids <> '{}'
    UNION ALL
    SELECT mission_id, source, row_ids, answers, NULL FROM verifier.carried
        LEFT JOIN verifier.trust USING (mission_id, order_id)
    WHERE source <> 'local' AND (tranche > tranches_kept) IS NOT TRUE;
GRANT SELECT ON verifier.routed TO procuregraph_evidence, procuregraph_verifier;

CREATE OR REPLACE FUNCTION verifier.forget(mission_id uuid) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = '' AS $$
    DELETE FROM verifier.carried c WHERE c.mission_id = $1;
    DELETE FROM verifier.assembled a WHERE a.mission_id = $1;
$$;

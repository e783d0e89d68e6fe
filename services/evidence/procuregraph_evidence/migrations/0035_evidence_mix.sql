ALTER TABLE evidence.orders
    -- Its proposal's version, amount and ceiling. The orders of a series share one approval.
    ADD series integer,
    ADD amount bigint,
    ADD ceiling bigint,
    -- An audition on the rows that a mix is least sure of.
    ADD is_hard boolean NOT NULL DEFAULT false,
    -- One of a mix's many purchases.
    ADD is_part boolean NOT NULL DEFAULT false,
    -- Steering rows that go with it, and are not sent: its provider has auditioned on them.
    ADD reused_ids integer[];

CREATE OR REPLACE VIEW evidence.purchases AS
    SELECT mission_id, id AS order_id, number, provider, held_to, is_part, reused_ids
    FROM evidence.orders WHERE number IS NOT NULL;

CREATE OR REPLACE VIEW evidence.check_rows AS
    SELECT mission_id, workload_id, checks AS row_ids, plan, auditions AS audition_ids
    FROM evidence.splits;

CREATE OR REPLACE VIEW evidence.auditioned AS
    SELECT o.mission_id, given.id, o.provider, given.answer,
        (SELECT label FROM gateway.answers WHERE workload_id = split.workload_id AND id = given.id),
        given.confidence
    FROM evidence.orders o JOIN evidence.splits split USING (mission_id),
        LATERAL (SELECT * FROM saga.deliveries WHERE reservation_id = o.id OFFSET 0) d,
        unnest(d.row_ids, d.answers, d.confidences) given (id, answer, confidence)
    WHERE o.purpose = 'audition';

-- All that the local model may learn from. It joins the fixed role, so no check row is among it.
CREATE VIEW evidence.teaching_rows WITH (security_barrier) AS
    SELECT known.workload_id, known.id, known.label
    FROM gateway.answers known LEFT JOIN evidence.roles fixed USING (fingerprint)
    WHERE fixed.role IS DISTINCT FROM 'check';
GRANT SELECT ON evidence.auditioned, evidence.teaching_rows TO procuregraph_verifier;

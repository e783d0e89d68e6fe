-- How sure the provider said that it was of each answer, if it said.
ALTER TABLE saga.calls ADD confidences real[];

CREATE OR REPLACE VIEW saga.deliveries AS
    SELECT plan.mission_id, plan.purpose, c.reservation_id, c.tranche, c.number, plan.row_ids,
        c.answers, parts.latency_ms, c.confidences
    FROM saga.calls c
    JOIN evidence.planned_calls plan ON plan.proposal_id = c.reservation_id AND plan.number = c.number,
    LATERAL (
        SELECT max(part) AS last, sum(latency_ms)::integer AS latency_ms FROM saga.calls
        WHERE reservation_id = c.reservation_id AND number = c.number AND state = 'delivered'
    ) parts
    WHERE c.state = 'delivered' AND c.part = parts.last;

-- Which of its planned call's rows are still to be asked about, and which are set aside.
ALTER TABLE saga.calls ADD search jsonb;

CREATE VIEW saga.set_aside AS
    SELECT plan.mission_id, plan.row_ids[place::integer + 1] AS row_id, reason
    FROM evidence.planned_calls plan
        JOIN saga.calls c ON (c.reservation_id, c.number) = (plan.proposal_id, plan.number),
        jsonb_each_text(c.search->'set_aside') found (place, reason)
    WHERE plan.purpose = 'purchase';
GRANT SELECT ON saga.set_aside TO procuregraph_gateway;

-- What a provider's refusals have taught about the requests that it takes.
CREATE TABLE saga.adjustments (
    mission_id uuid,
    provider text,
    name text,
    PRIMARY KEY (mission_id, provider, name)
);
GRANT SELECT, INSERT ON saga.adjustments TO procuregraph_saga;

CREATE FUNCTION saga.wait_for_a_person(reservation_id uuid) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = '' AS $$
    UPDATE saga.calls c SET state = 'abandoned', attempt = 0,
        failure = coalesce(failure, 'interrupted')
    WHERE c.reservation_id = $1 AND state <> 'delivered';
    SELECT runtime.set_paused(mission_id, true) FROM policy.reservation_states WHERE id = $1;
$$;
GRANT EXECUTE ON FUNCTION saga.wait_for_a_person TO procuregraph_saga;

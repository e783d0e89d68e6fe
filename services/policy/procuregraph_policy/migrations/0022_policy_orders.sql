-- What each reservation has taken of its budget, or may still take.
CREATE VIEW policy.commitments AS
    SELECT r.mission_id, r.purpose, r.payee, r.digest,
        r.drawn + coalesce((SELECT balance FROM policy.accounts WHERE name = 'reserved:' || r.id), 0)
            AS amount
    FROM policy.reservations r;
GRANT SELECT ON policy.commitments TO procuregraph_policy;

-- A purchase empties the audition pool into its own. Auditions for a further purchase may take
-- money back, as long as all auditions together stay within half of the budget.
CREATE VIEW policy.mission_funds AS
    SELECT id, audition_pool + purchase_pool AS funds,
        greatest(audition_pool, least(audition_pool + purchase_pool, budget / 2 - (
            SELECT coalesce(sum(amount), 0)::bigint FROM policy.commitments
            WHERE mission_id = m.id AND purpose = 'audition'
        ))) AS audition_funds
    FROM policy.mission_states m;
GRANT SELECT ON policy.mission_funds TO procuregraph_policy, procuregraph_evidence;

CREATE FUNCTION policy.refill_auditions(mission_id uuid, amount bigint) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = '' AS $$
    SELECT policy.move(
        'allocate', 'purchase:' || id, 'audition:' || id,
        greatest(0, least($2 - audition_pool, purchase_pool)), agent, id
    ) FROM policy.mission_states WHERE id = $1
$$;
GRANT EXECUTE ON FUNCTION policy.refill_auditions TO procuregraph_policy;

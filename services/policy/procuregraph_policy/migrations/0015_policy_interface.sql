-- What other services may see of policy's tables, and do to them besides moving money.

CREATE FUNCTION policy.create_agent(name text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = '' AS $$
BEGIN
    INSERT INTO policy.agents (name) VALUES (create_agent.name) ON CONFLICT DO NOTHING;
    IF NOT FOUND THEN
        PERFORM runtime.refuse('agent_exists');
    END IF;
END $$;

CREATE FUNCTION policy.set_frozen(agent text, because text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = '' AS $$
BEGIN
    PERFORM policy.lock_shared();
    UPDATE policy.agents SET frozen_because = because WHERE name = agent;
    IF NOT FOUND THEN
        PERFORM runtime.refuse('unknown_agent');
    END IF;
END $$;

CREATE VIEW policy.current AS SELECT * FROM policy.versions ORDER BY version DESC LIMIT 1;

-- Who put each policy in force, and when.
CREATE VIEW policy.history AS
    SELECT version, settings, installed_by, installed_at FROM policy.versions;

-- Evidence sees only its own table of the policy, since the webhook's address may hold a secret.
CREATE VIEW policy.selection AS
    SELECT coalesce(settings->'selection', '{}') AS settings FROM policy.current;

CREATE FUNCTION policy.install(settings jsonb, installed_by text) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = '' AS $$
    INSERT INTO policy.versions (settings, installed_by)
    SELECT install.settings, install.installed_by FROM policy.current
    WHERE current.settings <> install.settings
$$;

CREATE VIEW policy.open_approvals AS
    SELECT number, mission_id FROM policy.approvals WHERE approved IS NULL AND expires_at > now();

-- A decision must name exactly what was asked, and only the first one counts.
CREATE FUNCTION policy.decide(
    mission_id uuid, proposal_id uuid, version bigint, digest text, approved boolean, decided_by text
) RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path = '' AS $$
DECLARE
    request policy.approvals;
BEGIN
    SELECT * INTO request FROM policy.approvals a
    WHERE a.id = proposal_id AND a.mission_id = decide.mission_id FOR UPDATE;
    IF NOT FOUND OR request.digest <> digest OR (request.proposal->>'version')::bigint <> version THEN
        PERFORM runtime.refuse('approval_mismatch');
    ELSIF approved AND request.requested_by = decided_by THEN
        PERFORM runtime.refuse('own_request');
    ELSIF request.approved IS NOT NULL THEN
        PERFORM runtime.refuse('already_decided');
    ELSIF request.expires_at <= clock_timestamp() THEN
        PERFORM runtime.refuse('approval_expired');
    ELSIF (SELECT halt IS NOT NULL FROM runtime.run_states WHERE id = mission_id) THEN
        PERFORM runtime.refuse('already_ending');
    END IF;
    UPDATE policy.approvals SET approved = decide.approved, decided_by = decide.decided_by
    WHERE id = proposal_id;
END $$;

CREATE FUNCTION policy.open_case(
    id uuid, kind text, code text, mission_id uuid, payment_id uuid, provider text, amount bigint
) RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path = '' AS $$
BEGIN
    INSERT INTO policy.cases (id, kind, code, mission_id, payment_id, provider, amount)
    VALUES (id, kind, code, mission_id, payment_id, provider, amount) ON CONFLICT DO NOTHING;
    IF NOT FOUND THEN
        PERFORM runtime.refuse('case_exists');
    END IF;
END $$;

CREATE FUNCTION policy.close_case(id uuid, closed_by text, resolution text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = '' AS $$
BEGIN
    UPDATE policy.cases c
    SET closed_at = now(), closed_by = close_case.closed_by, resolution = close_case.resolution
    WHERE c.id = close_case.id AND c.closed_at IS NULL;
    IF NOT FOUND THEN
        PERFORM runtime.refuse('case_not_open');
    END IF;
END $$;

CREATE VIEW policy.balances AS SELECT name, balance FROM policy.accounts;

CREATE VIEW policy.journal AS
    SELECT e.*, r.provider FROM policy.entries e
    LEFT JOIN policy.reservations r ON r.id = e.reservation_id;

CREATE FUNCTION policy.agent_states()
RETURNS TABLE (name text, frozen_because text, monthly bigint, available bigint)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = '' AS $$
    SELECT a.name, a.frozen_because, a.monthly, policy.balance('grant:' || a.name)
        + CASE WHEN due <= policy.balance('organisation') THEN due ELSE 0 END
    FROM policy.agents a, policy.renewal_due(a) due
$$;

CREATE VIEW policy.reservation_states AS
    SELECT r.id, r.mission_id, r.purpose, r.provider, r.rail, r.payee, r.network, r.asset,
        r.amount, r.authorization_seconds, coalesce(a.balance, 0) AS remaining
    FROM policy.reservations r LEFT JOIN policy.accounts a ON a.name = 'reserved:' || r.id;

CREATE VIEW policy.mission_states AS
    SELECT m.id, m.agent, m.budget, m.closed,
        coalesce((SELECT balance FROM policy.accounts WHERE name = 'audition:' || m.id), 0) AS audition_pool,
        coalesce((SELECT balance FROM policy.accounts WHERE name = 'purchase:' || m.id), 0) AS purchase_pool,
        coalesce((SELECT balance FROM policy.accounts WHERE name = 'spent:' || m.id), 0) AS spent,
        (SELECT coalesce(sum(remaining), 0)::bigint FROM policy.reservation_states r
            WHERE r.mission_id = m.id) AS reserved
    FROM policy.missions m;

CREATE VIEW policy.case_states AS SELECT * FROM policy.cases;

GRANT EXECUTE ON FUNCTION policy.create_agent, policy.set_frozen, policy.install, policy.decide,
    policy.agent_states TO procuregraph_gateway;
GRANT EXECUTE ON FUNCTION policy.open_case TO procuregraph_gateway, procuregraph_saga,
    procuregraph_verifier, procuregraph_policy;
GRANT EXECUTE ON FUNCTION policy.close_case TO procuregraph_gateway, procuregraph_saga;
GRANT SELECT ON policy.balances, policy.journal, policy.history, policy.open_approvals
    TO procuregraph_gateway;
GRANT SELECT ON policy.selection TO procuregraph_evidence;
GRANT SELECT ON policy.current TO procuregraph_gateway, procuregraph_policy;
GRANT SELECT ON policy.case_states TO procuregraph_gateway, procuregraph_saga;
GRANT SELECT ON policy.reservation_states TO procuregraph_gateway, procuregraph_saga;
GRANT SELECT ON policy.mission_states
    TO procuregraph_gateway, procuregraph_policy, procuregraph_evidence, procuregraph_verifier;

-- Every way in which money can move.
--
-- A mission's own accounts are guarded by the lock that each step holds on its run. Accounts
-- that missions share, and the rolling caps, are guarded by one more lock, always taken second.

CREATE FUNCTION policy.lock_shared() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM policy.accounts WHERE name = 'organisation' FOR UPDATE;
END $$;

CREATE FUNCTION policy.balance(account text) RETURNS bigint LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN coalesce((SELECT balance FROM policy.accounts WHERE name = account), 0);
END $$;

CREATE FUNCTION policy.move(
    kind text, source text, target text, amount bigint, agent text,
    mission_id uuid DEFAULT NULL, reservation_id uuid DEFAULT NULL, reference text DEFAULT NULL
) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF amount = 0 THEN
        RETURN;
    END IF;
    INSERT INTO policy.entries (kind, source, target, amount, agent, mission_id, reservation_id, reference)
    VALUES (kind, source, target, amount, agent, mission_id, reservation_id, reference);
    INSERT INTO policy.accounts (name) VALUES (source), (target) ON CONFLICT DO NOTHING;
    UPDATE policy.accounts SET balance = balance + CASE name WHEN target THEN amount ELSE -amount END
    WHERE name IN (source, target);
END $$;

-- What a rolling cap has seen. An hour counts until all of it has left the window.
CREATE FUNCTION policy.used(agent text, window_hours bigint) RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT coalesce(sum(amount), 0) FROM policy.usage u
        WHERE u.agent = used.agent AND hour > now() - (window_hours + 1) * interval '1 hour'
    );
END $$;

CREATE FUNCTION policy.count_usage(reservation policy.reservations, change bigint) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO policy.usage
    SELECT scope, date_trunc('hour', reservation.created_at, 'UTC'), change
    FROM unnest(ARRAY['', reservation.agent]) scope
    ON CONFLICT (agent, hour) DO UPDATE SET amount = usage.amount + change;
END $$;

-- Where a reservation's money goes back to: its pool, or the grant once the mission has closed.
CREATE FUNCTION policy.home(reservation policy.reservations) RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT CASE WHEN closed THEN 'grant:' || agent ELSE reservation.purpose || ':' || id END
        FROM policy.missions WHERE id = reservation.mission_id
    );
END $$;

-- What a monthly grant lacks of this month's amount. Unspent money does not roll over, so what
-- may still come back counts as part of the grant: open missions' pools, and every reservation.
CREATE FUNCTION policy.renewal_due(agent policy.agents) RETURNS bigint LANGUAGE sql STABLE AS $$
    SELECT CASE
        WHEN agent.monthly IS NULL
            OR agent.renewed_for = date_trunc('month', now() AT TIME ZONE 'UTC') THEN 0
        ELSE greatest(0, agent.monthly - policy.balance('grant:' || agent.name) - (
            SELECT coalesce(sum(balance), 0)::bigint FROM policy.accounts WHERE name IN (
                SELECT pool || m.id FROM policy.missions m, unnest('{audition:,purchase:}'::text[]) pool
                WHERE m.agent = agent.name AND NOT m.closed
                UNION ALL
                SELECT 'reserved:' || r.id FROM policy.reservations r WHERE r.agent = agent.name
            )
        ))
    END
$$;

-- A renewal that the organisation cannot afford waits until it can.
CREATE FUNCTION policy.renew_grant(agent policy.agents) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    due bigint := policy.renewal_due(agent);
BEGIN
    IF agent.monthly IS NOT NULL AND (due = 0 OR due <= policy.balance('organisation')) THEN
        PERFORM policy.move(
            'grant', 'organisation', 'grant:' || agent.name, due, agent.name, reference => 'monthly'
        );
        UPDATE policy.agents SET renewed_for = date_trunc('month', now() AT TIME ZONE 'UTC')
        WHERE name = agent.name;
    END IF;
END $$;

-- For admins, through the gateway -----------------------------------------------------------------

CREATE FUNCTION policy.fund(amount bigint, reference text) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = '' AS $$
    SELECT policy.lock_shared();
    SELECT policy.move('fund', 'outside', 'organisation', amount, NULL, reference => reference);
$$;

-- Adds to an agent's grant once, or sets what it is topped up to each month (0 ends that).
-- A month is topped up once, so a changed monthly amount applies from the next.
CREATE FUNCTION policy.give_grant(agent text, amount bigint, monthly boolean, reference text)
RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path = '' AS $$
DECLARE
    found_agent policy.agents;
BEGIN
    PERFORM policy.lock_shared();
    SELECT * INTO found_agent FROM policy.agents WHERE name = agent;
    IF NOT FOUND THEN
        PERFORM runtime.refuse('unknown_agent');
    END IF;
    IF monthly THEN
        UPDATE policy.agents a SET monthly = nullif(amount, 0) WHERE name = agent
        RETURNING a.* INTO found_agent;
        IF policy.renewal_due(found_agent) > greatest(0, policy.balance('organisation')) THEN
            PERFORM runtime.refuse('insufficient_funds');
        END IF;
        PERFORM policy.renew_grant(found_agent);
    ELSIF amount > policy.balance('organisation') THEN
        PERFORM runtime.refuse('insufficient_funds');
    ELSE
        PERFORM policy.move(
            'grant', 'organisation', 'grant:' || agent, amount, agent, reference => reference
        );
    END IF;
END $$;

-- For the policy service ---------------------------------------------------------------------------

CREATE FUNCTION policy.allocate(
    mission_id uuid, agent text, budget bigint, audition_pool bigint, sponsor text
) RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path = '' AS $$
DECLARE
    found_agent policy.agents;
    grant_ text := 'grant:' || agent;
    mission text := 'mission:' || mission_id;
    lacking bigint;
BEGIN
    PERFORM policy.lock_shared();
    SELECT * INTO found_agent FROM policy.agents WHERE name = agent;
    IF NOT FOUND THEN
        PERFORM runtime.refuse('insufficient_grant');
    ELSIF found_agent.frozen_because IS NOT NULL THEN
        PERFORM runtime.refuse('agent_frozen');
    END IF;
    PERFORM policy.renew_grant(found_agent);

    lacking := budget - policy.balance(grant_);
    IF lacking > 0 AND sponsor IS NULL THEN
        PERFORM runtime.refuse('insufficient_grant');
    ELSIF lacking > 0 THEN
        PERFORM policy.fund(greatest(0, lacking - policy.balance('organisation')), sponsor);
        PERFORM policy.move('grant', 'organisation', grant_, lacking, agent, reference => sponsor);
    END IF;

    INSERT INTO policy.missions (id, agent, budget) VALUES (mission_id, agent, budget);
    PERFORM policy.move('allocate', grant_, mission, budget, agent, mission_id);
    PERFORM policy.move('allocate', mission, 'audition:' || mission_id, audition_pool, agent, mission_id);
    PERFORM policy.move(
        'allocate', mission, 'purchase:' || mission_id, budget - audition_pool, agent, mission_id
    );
END $$;

-- The policy engine has already checked all this, but on figures that other missions may since
-- have changed. Here it is checked under the lock.
CREATE FUNCTION policy.reserve(terms jsonb, agent_cap bigint, organisation_cap bigint, window_hours bigint)
RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path = '' AS $$
DECLARE
    r policy.reservations := jsonb_populate_record(NULL::policy.reservations, terms);
    mission policy.missions;
    pool text := r.purpose || ':' || r.mission_id;
    auditions text := 'audition:' || r.mission_id;
BEGIN
    IF r.purpose = 'attack' THEN
        PERFORM runtime.refuse('attack_is_never_funded');
    END IF;
    SELECT * INTO mission FROM policy.missions WHERE id = r.mission_id;
    IF NOT FOUND OR mission.revoked OR mission.closed THEN
        PERFORM runtime.refuse('grant_revoked');
    END IF;
    IF r.purpose = 'purchase' THEN
        PERFORM policy.move(
            'allocate', auditions, pool, policy.balance(auditions), mission.agent, mission.id
        );
    END IF;
    IF r.amount > policy.balance(pool) THEN
        PERFORM runtime.refuse('exceeds_envelope');
    END IF;

    PERFORM policy.lock_shared();
    IF (SELECT frozen_because IS NOT NULL FROM policy.agents WHERE name = mission.agent) THEN
        PERFORM runtime.refuse('agent_frozen');
    ELSIF r.amount > 0 AND policy.used(mission.agent, window_hours) + r.amount > agent_cap THEN
        PERFORM runtime.refuse('agent_cap_exceeded');
    ELSIF r.amount > 0 AND policy.used('', window_hours) + r.amount > organisation_cap THEN
        PERFORM runtime.refuse('organisation_cap_exceeded');
    END IF;

    r.agent := mission.agent;
    r.drawn := 0;
    r.forced := 0;
    r.created_at := now();
    INSERT INTO policy.reservations VALUES (r.*);
    PERFORM policy.count_usage(r, r.amount);
    PERFORM policy.move('reserve', pool, 'reserved:' || r.id, r.amount, r.agent, mission.id, r.id);
END $$;

CREATE FUNCTION policy.revoke_mission(mission_id uuid) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = '' AS $$
    SELECT policy.lock_shared();
    UPDATE policy.missions SET revoked = true WHERE id = mission_id;
    UPDATE policy.agents SET frozen_because = coalesce(frozen_because, 'security block in mission ' || mission_id)
    WHERE name = (SELECT agent FROM policy.missions WHERE id = mission_id);
$$;

-- Returns what is neither spent nor reserved. A mission that was never funded has nothing.
CREATE FUNCTION policy.close_mission(mission_id uuid) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = '' AS $$
DECLARE
    owner text;
    pool text;
BEGIN
    UPDATE policy.missions SET closed = true WHERE id = mission_id RETURNING agent INTO owner;
    IF FOUND THEN
        PERFORM policy.lock_shared();
        FOREACH pool IN ARRAY ARRAY['audition:' || mission_id, 'purchase:' || mission_id] LOOP
            PERFORM policy.move('return', pool, 'grant:' || owner, policy.balance(pool), owner, mission_id);
        END LOOP;
    END IF;
END $$;

-- For the saga ------------------------------------------------------------------------------------

-- Books money that has left. Whatever the reservation cannot cover was forced on us from
-- outside, and falls on the organisation.
CREATE FUNCTION policy.capture(reservation_id uuid, amount bigint, covered_max bigint, reference text)
RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path = '' AS $$
DECLARE
    r policy.reservations;
    reserved text := 'reserved:' || reservation_id;
    covered bigint := least(amount, covered_max, policy.balance(reserved));
BEGIN
    UPDATE policy.reservations SET drawn = drawn + covered, forced = forced + capture.amount - covered
    WHERE id = reservation_id RETURNING reservations.* INTO STRICT r;
    PERFORM policy.move(
        'capture', reserved, 'spent:' || r.mission_id, covered, r.agent, r.mission_id, r.id, reference
    );
    IF amount > covered THEN
        PERFORM policy.lock_shared();
        PERFORM policy.move(
            'forced_capture', 'organisation', 'spent:' || r.mission_id, amount - covered,
            r.agent, r.mission_id, r.id, reference
        );
    END IF;
END $$;

CREATE FUNCTION policy.release(reservation_id uuid, keep bigint) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = '' AS $$
DECLARE
    r policy.reservations;
    reserved text := 'reserved:' || reservation_id;
    freed bigint := policy.balance(reserved) - keep;
BEGIN
    SELECT * INTO STRICT r FROM policy.reservations WHERE id = reservation_id;
    IF freed <> 0 THEN
        PERFORM policy.lock_shared();
        PERFORM policy.count_usage(r, -freed);
        PERFORM policy.move('release', reserved, policy.home(r), freed, r.agent, r.mission_id, r.id);
    END IF;
END $$;

-- A refund first repays what was forced. The agent gets back no more than its budget paid.
CREATE FUNCTION policy.refund(reservation_id uuid, amount bigint, reference text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = '' AS $$
DECLARE
    r policy.reservations;
    repaid bigint;
    returned bigint;
BEGIN
    SELECT * INTO STRICT r FROM policy.reservations WHERE id = reservation_id;
    repaid := least(amount, r.forced);
    returned := least(amount - repaid, r.drawn);
    UPDATE policy.reservations SET forced = forced - repaid, drawn = drawn - returned WHERE id = r.id;
    PERFORM policy.lock_shared();
    PERFORM policy.move(
        'refund', 'spent:' || r.mission_id, policy.home(r), returned,
        r.agent, r.mission_id, r.id, reference
    );
    PERFORM policy.move(
        'refund', 'spent:' || r.mission_id, 'organisation', amount - returned,
        r.agent, r.mission_id, r.id, reference
    );
END $$;

-- After a restore, a rail may show a payment whose mission is lost. It falls on the organisation.
CREATE FUNCTION policy.book_unreserved(captured bigint, refunded bigint, reference text) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = '' AS $$
    SELECT policy.lock_shared();
    SELECT policy.move('forced_capture', 'organisation', 'spent:lost', captured, NULL, reference => reference);
    SELECT policy.move('refund', 'spent:lost', 'organisation', refunded, NULL, reference => reference);
$$;

GRANT EXECUTE ON FUNCTION policy.fund, policy.give_grant TO procuregraph_gateway;
GRANT EXECUTE ON FUNCTION policy.allocate, policy.reserve, policy.revoke_mission,
    policy.close_mission, policy.balance, policy.used TO procuregraph_policy;
-- The saga reaches capture, release and refund only through saga.book and saga.retire, which keep
-- its payments and the books in step.

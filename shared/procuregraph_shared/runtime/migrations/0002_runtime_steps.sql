-- How a step is admitted, committed, leased and failed.

CREATE TYPE runtime.outcome AS (status text, version bigint, halt text, fence integer);

-- A business refusal: it undoes the whole step, which then takes its refusal edge.
CREATE FUNCTION runtime.refuse(code text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION USING ERRCODE = 'PGR01', MESSAGE = code;
END $$;

-- Has the relay offer a run's waiting messages again, so that each meets the new flags.
CREATE FUNCTION runtime.wake(run_id uuid) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    UPDATE runtime.messages SET due_at = now(), relays = 0
    WHERE messages.run_id = wake.run_id AND handled_at IS NULL AND parked_at IS NULL
        AND coalesce(leased_until, now()) <= now();
END $$;

-- Sets the run's reason for ending, unless it has one. Parked messages get a way out too.
CREATE FUNCTION runtime.halt(run_id uuid, reason text, detail text) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
    UPDATE runtime.runs SET halt = reason, halt_detail = detail WHERE id = run_id AND halt IS NULL;
    IF NOT FOUND THEN
        RETURN false;
    END IF;
    UPDATE runtime.messages m SET parked_at = NULL, failures = 0
    WHERE m.run_id = halt.run_id AND m.parked_at IS NOT NULL;
    PERFORM runtime.wake(run_id);
    RETURN true;
END $$;

-- Appends events to the locked run's hash chain and stores its outgoing messages.
CREATE FUNCTION runtime.store_output(
    run runtime.runs, targets text[], advances boolean, output jsonb, step uuid
) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    item jsonb;
    delay interval;
BEGIN
    FOR i IN 0 .. jsonb_array_length(output->'events') - 1 LOOP
        item := output->'events'->i;
        INSERT INTO runtime.events VALUES (
            run.id, run.last_seq + 1, item->>'type', item->>'body',
            sha256(run.last_hash || convert_to(item->>'body', 'UTF8')), step
        ) RETURNING seq, hash INTO run.last_seq, run.last_hash;
    END LOOP;
    UPDATE runtime.runs
    SET version = version + advances::integer, last_seq = run.last_seq, last_hash = run.last_hash
    WHERE id = run.id RETURNING version INTO run.version;
    IF output->>'exit' IS NOT NULL THEN
        run.halt := output->'exit'->>'reason';
        PERFORM runtime.halt(run.id, run.halt, output->'exit'->>'detail');
    END IF;

    FOR i IN 0 .. jsonb_array_length(output->'messages') - 1 LOOP
        item := output->'messages'->i;
        delay := make_interval(secs => (item->'seconds')::float8);
        IF (item->>'node' = ANY(targets)) IS NOT TRUE THEN
            RAISE EXCEPTION 'no edge leads from here to %', item->>'node';
        END IF;
        INSERT INTO runtime.messages
            (id, run_id, node, payload, traceparent, run_version, not_before, due_at)
        VALUES (
            (item->>'id')::uuid, run.id, item->>'node', item->>'payload', output->>'traceparent',
            run.version, now() + delay,
            CASE
                -- The sender publishes this at once, so the relay allows that time to work.
                WHEN delay <= '0' THEN clock_timestamp() + interval '2 seconds'
                WHEN run.halt IS NOT NULL THEN now()
                ELSE least(now() + delay, run.deadline)
            END
        );
    END LOOP;
    RETURN run.version;
END $$;

-- If a message has to wait for a pause or its timer, stores until when, and returns true.
CREATE FUNCTION runtime.put_off(
    run runtime.runs, message_id uuid, obeys text, earliest timestamptz, halt text
) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    paused boolean := run.paused;
BEGIN
    IF obeys = 'nothing' THEN
        paused := false;
        run.deadline := NULL;
    ELSIF halt IS NOT NULL THEN
        RETURN false;
    ELSIF NOT paused AND (SELECT all_paused FROM runtime.switches) THEN
        -- Under this lock, lifting the switch cannot slip in before the wait below is stored.
        SELECT all_paused INTO paused FROM runtime.switches FOR SHARE;
    END IF;
    UPDATE runtime.messages
    SET relays = 0, due_at = least(CASE WHEN paused THEN 'infinity' ELSE earliest END, run.deadline)
    WHERE id = message_id AND (paused OR earliest > now());
    RETURN FOUND;
END $$;

-- Counts a failed attempt: the message is tried again after a growing pause, then parked.
CREATE FUNCTION runtime.count_failure(message_id uuid, error text, seconds float8) RETURNS void
LANGUAGE sql AS $$
    UPDATE runtime.messages m SET
        failures = m.failures + 1, error = count_failure.error, leased_until = NULL, relays = 0,
        attempts = m.attempts + 1, worked_seconds = m.worked_seconds + seconds,
        not_before = now() + interval '250 ms' * 2 ^ m.failures,
        due_at = now() + interval '250 ms' * 2 ^ m.failures,
        parked_at = CASE WHEN m.failures + 1 >= n.attempts_max THEN now() END
    FROM runtime.nodes n WHERE m.id = message_id AND n.name = m.node
$$;

-- All that a service can do with a message. `step` has what it received (id, run_id, payload), what
-- it took the run's state to be (version, halt, fence), and its `action` with that action's details.
CREATE FUNCTION runtime.advance(step jsonb) RETURNS runtime.outcome
LANGUAGE plpgsql SECURITY DEFINER SET search_path = '' AS $$
DECLARE
    action text := step->>'action';
    held_fence integer := step->>'fence';
    run runtime.runs;
    message record;
    halt text;
BEGIN
    SELECT * INTO run FROM runtime.runs WHERE id = (step->>'run_id')::uuid FOR UPDATE;
    SELECT m.id, m.run_version, m.not_before, n.obeys, n.aside, n.independent, n.targets,
        run.paused OR s.all_paused AS paused
    INTO message
    FROM runtime.messages m JOIN runtime.nodes n ON n.name = m.node, runtime.switches s
    WHERE m.id = (step->>'id')::uuid AND m.run_id = run.id AND m.payload = step->>'payload'
        AND m.handled_at IS NULL AND m.parked_at IS NULL AND n.role = session_user
        -- The caller holds its lease, or nobody does.
        AND coalesce(m.fence = held_fence, m.leased_until <= now(), true);
    IF NOT FOUND THEN
        RETURN ('ignored', NULL, NULL, NULL)::runtime.outcome;
    END IF;

    halt := coalesce(run.halt, CASE WHEN run.deadline <= now() THEN 'deadline_exceeded' END);
    IF held_fence IS NOT NULL THEN
        -- A lease holder may always record what it did; only new work needs permission.
        IF action = 'start_work' AND (message.paused OR halt IS NOT NULL) THEN
            RETURN ('waiting', NULL, NULL, NULL)::runtime.outcome;
        END IF;
    ELSIF (message.paused OR message.not_before > now())
        AND runtime.put_off(run, message.id, message.obeys, message.not_before, halt)
    THEN
        RETURN ('waiting', NULL, NULL, NULL)::runtime.outcome;
    ELSIF action <> 'claim' AND (
        (NOT message.independent AND coalesce((step->>'version')::bigint, message.run_version) <> run.version)
        OR (NOT message.aside AND step->>'halt' IS DISTINCT FROM halt)
    ) THEN
        RETURN ('stale', run.version, halt, NULL)::runtime.outcome;
    END IF;

    IF action = 'finish' THEN
        UPDATE runtime.messages SET handled_at = clock_timestamp(), attempts = attempts + 1,
            worked_seconds = worked_seconds + (step->'seconds')::float8
        WHERE id = message.id;
        run.version := runtime.store_output(run, message.targets, true, step->'output', message.id);
    ELSIF action IN ('save', 'start_work') THEN
        -- A save changes only what its leased step owns, so it makes no other step read again.
        run.version := runtime.store_output(run, message.targets, false, step->'output', message.id);
    ELSIF action = 'claim' THEN
        -- The new fence shuts out whoever held the lease before.
        UPDATE runtime.messages SET fence = fence + 1, relays = 0,
            leased_until = now() + (step->>'lease')::interval, due_at = now() + (step->>'lease')::interval
        WHERE id = message.id RETURNING fence INTO held_fence;
    ELSIF action = 'renew' THEN
        UPDATE runtime.messages
        SET leased_until = now() + (step->>'lease')::interval, due_at = now() + (step->>'lease')::interval
        WHERE id = message.id AND leased_until IS NOT NULL;
        IF NOT FOUND THEN
            RETURN ('ignored', NULL, NULL, NULL)::runtime.outcome;
        END IF;
    ELSIF action = 'fail' THEN
        PERFORM runtime.count_failure(message.id, step->>'error', (step->'seconds')::float8);
    ELSE
        RAISE EXCEPTION 'there is no action %', action;
    END IF;
    RETURN ('done', run.version, halt, held_fence)::runtime.outcome;
END $$;

-- Hands the relay the caller's due messages, and postpones each by longer every time.
CREATE FUNCTION runtime.take_due(nodes text[], most integer)
RETURNS TABLE (run_id uuid, node text, payload text, traceparent text)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = '' AS $$
BEGIN
    -- No step will notice the deadline of a run whose message is parked.
    PERFORM runtime.halt(overdue.id, 'deadline_exceeded', NULL) FROM (
        SELECT run.id FROM runtime.runs run
        WHERE run.halt IS NULL AND run.deadline <= now() AND run.id = ANY(ARRAY(
            SELECT m.run_id FROM runtime.messages m JOIN runtime.nodes n ON n.name = m.node
            WHERE m.parked_at IS NOT NULL AND n.role = session_user AND NOT n.aside
        )) FOR UPDATE SKIP LOCKED
    ) overdue;
    RETURN QUERY
    UPDATE runtime.messages m
    SET relays = m.relays + 1, due_at = now() + interval '2 seconds' * 2 ^ least(m.relays, 4)
    WHERE m.id = ANY(ARRAY(
        SELECT due.id FROM runtime.messages due JOIN runtime.nodes n ON n.name = due.node
        WHERE due.node = ANY(take_due.nodes) AND n.role = session_user
            AND due.handled_at IS NULL AND due.parked_at IS NULL AND due.due_at <= now()
        LIMIT most FOR UPDATE OF due SKIP LOCKED
    ))
    RETURNING m.run_id, m.node, m.payload, m.traceparent;
END $$;

-- Always in one order, and before any other lock, so that two groups of steps cannot deadlock.
CREATE FUNCTION runtime.lock_runs(steps jsonb) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = '' AS $$
BEGIN
    PERFORM FROM runtime.runs
    WHERE id = ANY(ARRAY(SELECT (step->>'run_id')::uuid FROM jsonb_array_elements(steps) step))
    ORDER BY id FOR UPDATE;
END $$;

-- `apply` and `steps` run as the calling service, so its writes have its own rights and no more.
CREATE FUNCTION runtime.apply(writes jsonb) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    FOR i IN 0 .. jsonb_array_length(writes) - 1 LOOP
        EXECUTE writes->i->>'sql' USING writes->i->'arguments';
    END LOOP;
END $$;

-- Advances each step in turn. With `patience`, it fails rather than wait longer for a lock.
CREATE FUNCTION runtime.steps(steps jsonb, patience text) RETURNS SETOF runtime.outcome
LANGUAGE plpgsql AS $$
DECLARE
    outcome runtime.outcome;
BEGIN
    IF patience IS NOT NULL THEN
        patience := set_config('lock_timeout', patience, true);
        PERFORM runtime.lock_runs(steps);
    END IF;
    FOR i IN 0 .. jsonb_array_length(steps) - 1 LOOP
        outcome := runtime.advance(steps->i);
        IF outcome.status = 'done' AND steps->i->'writes' <> '[]' THEN
            PERFORM runtime.apply(steps->i->'writes');
        END IF;
        RETURN NEXT outcome;
    END LOOP;
END $$;

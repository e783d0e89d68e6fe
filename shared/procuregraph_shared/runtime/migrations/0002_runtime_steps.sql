-- How a step is admitted, committed, leased and failed.

-- What a service says it received, what it took the run's state to be, and how long it has worked.
CREATE TYPE runtime.delivery AS (
    id uuid, run_id uuid, payload text, version bigint, halt text, fence integer, seconds float8
);
CREATE TYPE runtime.outcome AS (status text, version bigint, halt text, fence integer);

-- A business refusal: it undoes the whole step, which then takes its refusal edge.
CREATE FUNCTION runtime.refuse(code text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION USING ERRCODE = 'PGR01', MESSAGE = code;
END $$;

-- Locks the run, then says whether this delivery may go on ('done') and what the run's state is.
CREATE FUNCTION runtime.admit(delivery runtime.delivery, starts_work boolean)
RETURNS runtime.outcome LANGUAGE plpgsql AS $$
DECLARE
    run runtime.runs;
    message record;
    halt text;
    paused boolean;
BEGIN
    SELECT * INTO run FROM runtime.runs WHERE id = delivery.run_id FOR UPDATE;
    SELECT m.run_version, m.not_before, m.fence, m.leased_until, n.obeys, s.all_paused INTO message
    FROM runtime.messages m JOIN runtime.nodes n ON n.name = m.node, runtime.switches s
    WHERE m.id = delivery.id AND m.run_id = run.id AND m.payload = delivery.payload
        AND m.handled_at IS NULL AND m.parked_at IS NULL AND n.role = session_user;
    IF NOT FOUND OR message.fence <> delivery.fence
        OR (delivery.fence IS NULL AND message.leased_until > now())
    THEN
        RETURN ('ignored', NULL, NULL, NULL)::runtime.outcome;
    END IF;

    halt := coalesce(run.halt, CASE WHEN run.deadline <= now() THEN 'deadline_exceeded' END);
    paused := run.paused OR message.all_paused;
    IF delivery.fence IS NOT NULL THEN
        -- A lease holder may always record what it did; only new work needs permission.
        RETURN (
            CASE WHEN starts_work AND (paused OR halt IS NOT NULL) THEN 'waiting' ELSE 'done' END,
            run.version, halt, delivery.fence
        )::runtime.outcome;
    END IF;

    IF message.obeys = 'nothing' THEN
        paused := false;
        run.deadline := NULL;
    ELSIF halt IS NOT NULL THEN
        paused := false;
        message.not_before := now();
    ELSIF message.all_paused THEN
        -- Under this lock, lifting the switch cannot slip in before the wait below is stored.
        SELECT run.paused OR all_paused INTO paused FROM runtime.switches FOR SHARE;
    END IF;
    IF paused OR message.not_before > now() THEN
        UPDATE runtime.messages SET relays = 0, due_at = least(
            CASE WHEN paused THEN 'infinity' ELSE message.not_before END, run.deadline
        ) WHERE id = delivery.id;
        RETURN ('waiting', NULL, NULL, NULL)::runtime.outcome;
    END IF;

    RETURN (
        CASE WHEN coalesce(delivery.version, message.run_version) = run.version
            AND delivery.halt IS NOT DISTINCT FROM halt THEN 'done' ELSE 'stale' END,
        run.version, halt, NULL
    )::runtime.outcome;
END $$;

-- Has the relay offer a run's waiting messages again, so that each meets the new flags.
CREATE FUNCTION runtime.wake(run_id uuid) RETURNS void LANGUAGE sql AS $$
    UPDATE runtime.messages SET due_at = now(), relays = 0
    WHERE messages.run_id = wake.run_id AND handled_at IS NULL AND parked_at IS NULL
        AND coalesce(leased_until, now()) <= now()
$$;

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
    run_id uuid, sender text, advances boolean, output jsonb, step uuid DEFAULT NULL
) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    run runtime.runs;
    item jsonb;
    delay interval;
BEGIN
    SELECT * INTO run FROM runtime.runs WHERE id = run_id;
    run.version := run.version + advances::integer;
    FOR i IN 0 .. jsonb_array_length(output->'events') - 1 LOOP
        item := output->'events'->i;
        run.last_seq := run.last_seq + 1;
        run.last_hash := sha256(run.last_hash || convert_to(item->>'body', 'UTF8'));
        INSERT INTO runtime.events
        VALUES (run.id, run.last_seq, item->>'type', item->>'body', run.last_hash, step);
    END LOOP;
    UPDATE runtime.runs SET version = run.version, last_seq = run.last_seq, last_hash = run.last_hash
    WHERE id = run.id;
    IF output->>'exit' IS NOT NULL THEN
        run.halt := output->'exit'->>'reason';
        PERFORM runtime.halt(run.id, run.halt, output->'exit'->>'detail');
    END IF;

    FOR i IN 0 .. jsonb_array_length(output->'messages') - 1 LOOP
        item := output->'messages'->i;
        delay := (item->>'seconds')::float8 * interval '1 second';
        INSERT INTO runtime.messages
            (id, run_id, node, payload, traceparent, run_version, not_before, due_at)
        SELECT (item->>'id')::uuid, run.id, edge.node, item->>'payload', output->>'traceparent',
            run.version, now() + delay,
            CASE
                -- The sender publishes this at once, so the relay allows that time to work.
                WHEN delay <= '0' THEN clock_timestamp() + interval '2 seconds'
                WHEN run.halt IS NOT NULL THEN now()
                ELSE least(now() + delay, run.deadline)
            END
        FROM runtime.edges edge WHERE edge.sender = store_output.sender AND edge.node = item->>'node';
        IF NOT FOUND THEN
            RAISE EXCEPTION '% may not send to %', sender, item->>'node';
        END IF;
    END LOOP;
END $$;

CREATE FUNCTION runtime.commit_step(
    delivery runtime.delivery, finishes boolean, starts_work boolean, output jsonb
) RETURNS runtime.outcome LANGUAGE plpgsql SECURITY DEFINER SET search_path = '' AS $$
DECLARE
    outcome runtime.outcome := runtime.admit(delivery, starts_work);
    sender text;
BEGIN
    IF outcome.status = 'done' THEN
        UPDATE runtime.messages SET handled_at = CASE WHEN finishes THEN clock_timestamp() END,
            attempts = attempts + finishes::integer,
            worked_seconds = worked_seconds + finishes::integer * delivery.seconds
        WHERE id = delivery.id RETURNING node INTO sender;
        -- A save changes only what its leased step owns, so it makes no other step read again.
        PERFORM runtime.store_output(delivery.run_id, sender, finishes, output, delivery.id);
    END IF;
    RETURN outcome;
END $$;

-- Takes a lease on a message. The new fence shuts out whoever held it before.
CREATE FUNCTION runtime.claim(delivery runtime.delivery, lease interval)
RETURNS runtime.outcome LANGUAGE plpgsql SECURITY DEFINER SET search_path = '' AS $$
DECLARE
    outcome runtime.outcome := runtime.admit(delivery, false);
BEGIN
    IF outcome.status IN ('done', 'stale') THEN
        outcome.status := 'done';
        UPDATE runtime.messages
        SET fence = fence + 1, leased_until = now() + lease, due_at = now() + lease, relays = 0
        WHERE id = delivery.id RETURNING fence INTO outcome.fence;
    END IF;
    RETURN outcome;
END $$;

CREATE FUNCTION runtime.renew(delivery runtime.delivery, lease interval)
RETURNS boolean LANGUAGE plpgsql SECURITY DEFINER SET search_path = '' AS $$
BEGIN
    IF (runtime.admit(delivery, false)).status <> 'done' THEN
        RETURN false;
    END IF;
    UPDATE runtime.messages SET leased_until = now() + lease, due_at = now() + lease
    WHERE id = delivery.id AND leased_until IS NOT NULL;
    RETURN FOUND;
END $$;

-- Counts a failed attempt: the message is tried again after a growing pause, then parked.
CREATE FUNCTION runtime.fail(delivery runtime.delivery, error text)
RETURNS runtime.outcome LANGUAGE plpgsql SECURITY DEFINER SET search_path = '' AS $$
DECLARE
    outcome runtime.outcome := runtime.admit(delivery, false);
BEGIN
    IF outcome.status = 'done' THEN
        UPDATE runtime.messages m SET
            failures = m.failures + 1, error = fail.error, leased_until = NULL, relays = 0,
            attempts = m.attempts + 1, worked_seconds = m.worked_seconds + delivery.seconds,
            not_before = now() + interval '250 ms' * 2 ^ m.failures,
            due_at = now() + interval '250 ms' * 2 ^ m.failures,
            parked_at = CASE WHEN m.failures + 1 >= n.attempts_max THEN now() END
        FROM runtime.nodes n WHERE m.id = delivery.id AND n.name = m.node;
    END IF;
    RETURN outcome;
END $$;

-- Hands the relay the caller's due messages, and postpones each by longer every time.
CREATE FUNCTION runtime.take_due(nodes text[], most integer)
RETURNS TABLE (run_id uuid, node text, payload text, traceparent text)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = '' AS $$
BEGIN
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

-- Claims or commits each step in turn. With `patience`, it fails rather than wait longer for a lock.
CREATE FUNCTION runtime.steps(steps jsonb, patience text) RETURNS SETOF runtime.outcome
LANGUAGE plpgsql AS $$
DECLARE
    step jsonb;
    delivery runtime.delivery;
    outcome runtime.outcome;
BEGIN
    IF patience IS NOT NULL THEN
        patience := set_config('lock_timeout', patience, true);
    END IF;
    IF jsonb_array_length(steps) > 1 THEN
        PERFORM runtime.lock_runs(steps);
    END IF;
    FOR i IN 0 .. jsonb_array_length(steps) - 1 LOOP
        step := steps->i;
        delivery := jsonb_populate_record(NULL::runtime.delivery, step);
        IF step ? 'lease_seconds' THEN
            outcome := runtime.claim(delivery, (step->'lease_seconds')::float8 * interval '1 second');
        ELSE
            outcome := runtime.commit_step(
                delivery, (step->'finishes')::boolean, (step->'starts_work')::boolean, step->'output'
            );
            IF outcome.status = 'done' AND step->'writes' <> '[]' THEN
                PERFORM runtime.apply(step->'writes');
            END IF;
        END IF;
        RETURN NEXT outcome;
    END LOOP;
END $$;

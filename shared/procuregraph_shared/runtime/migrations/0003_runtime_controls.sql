-- What the door may do: open runs, write to entry nodes, and set control flags.

CREATE FUNCTION runtime.commit_submission(run_id uuid, output jsonb) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = '' AS $$
DECLARE
    run runtime.runs;
BEGIN
    INSERT INTO runtime.runs (id, last_hash)
    VALUES (run_id, sha256(convert_to(run_id::text, 'UTF8'))) ON CONFLICT DO NOTHING;
    SELECT * INTO run FROM runtime.runs WHERE id = run_id FOR UPDATE;
    PERFORM runtime.store_output(
        run, ARRAY(SELECT name FROM runtime.nodes WHERE entry), true, output, NULL
    );
END $$;

CREATE FUNCTION runtime.submit(run_id uuid, output jsonb, writes jsonb) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM runtime.commit_submission(run_id, output);
    PERFORM runtime.apply(writes);
END $$;

CREATE FUNCTION runtime.set_paused(run_id uuid, paused boolean) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = '' AS $$
BEGIN
    UPDATE runtime.runs run SET paused = set_paused.paused WHERE id = run_id AND halt IS NULL;
    IF NOT FOUND THEN
        PERFORM runtime.refuse('already_ending');
    END IF;
    PERFORM runtime.wake(run_id);
END $$;

CREATE FUNCTION runtime.cancel(run_id uuid) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = '' AS $$
BEGIN
    IF NOT runtime.halt(run_id, 'cancelled', NULL) THEN
        PERFORM runtime.refuse('already_ending');
    END IF;
END $$;

-- A deadline that has passed stays passed: steps may already have begun to wind down.
CREATE FUNCTION runtime.set_deadline(run_id uuid, deadline timestamptz) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = '' AS $$
BEGIN
    UPDATE runtime.runs run SET deadline = set_deadline.deadline
    WHERE id = run_id AND halt IS NULL AND coalesce(run.deadline > clock_timestamp(), true);
    IF NOT FOUND THEN
        PERFORM runtime.refuse('already_ending');
    END IF;
    PERFORM runtime.wake(run_id);
END $$;

CREATE FUNCTION runtime.set_all_paused(all_paused boolean) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = '' AS $$
    UPDATE runtime.switches SET all_paused = set_all_paused.all_paused;
    -- Whatever the stop put off is due again as soon as its own timer and lease allow.
    UPDATE runtime.messages SET due_at = greatest(now(), not_before, leased_until), relays = 0
    WHERE NOT set_all_paused.all_paused AND handled_at IS NULL
        AND due_at > greatest(now(), not_before, leased_until);
$$;

-- Ends a node's timers early, because what they wait for has happened.
CREATE FUNCTION runtime.hasten(run_id uuid, node text) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = '' AS $$
    -- A step that is about to set its timer has to read again, so it cannot miss the news.
    UPDATE runtime.runs SET version = version + 1 WHERE id = run_id;
    UPDATE runtime.messages m SET not_before = now(), due_at = now(), relays = 0
    WHERE m.run_id = hasten.run_id AND m.node = hasten.node AND m.handled_at IS NULL
        AND m.leased_until IS NULL
$$;

CREATE FUNCTION runtime.retry(message_id uuid) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = '' AS $$
BEGIN
    UPDATE runtime.messages SET parked_at = NULL, failures = 0, not_before = now(), due_at = now()
    WHERE id = message_id AND parked_at IS NOT NULL;
    IF NOT FOUND THEN
        PERFORM runtime.refuse('not_parked');
    END IF;
END $$;

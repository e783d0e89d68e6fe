-- How many runs are in progress, for a door that must not take on more than the services can do.

-- A run is in progress if its flow has a step under way or due within a minute. One that waits for
-- a person or for another run has only a distant timer, which this range of the index leaves out.
-- A bitmap scan would visit every handled message again and again until the next vacuum.
CREATE FUNCTION runtime.runs_in_progress() RETURNS bigint
LANGUAGE plpgsql STABLE SET enable_bitmapscan = off SET enable_seqscan = off AS $$
BEGIN
    RETURN (
        SELECT count(DISTINCT run_id) FROM runtime.messages
        WHERE node = ANY(ARRAY(SELECT name FROM runtime.nodes WHERE NOT aside))
            AND due_at < now() + interval '1 minute' AND handled_at IS NULL AND parked_at IS NULL
    );
END $$;

-- For a submission that has just set a run going. The lock has each count see the one before it.
CREATE FUNCTION runtime.require_room(runs_max bigint) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = '' AS $$
BEGIN
    PERFORM pg_advisory_xact_lock(hashtext('runtime.require_room'));
    IF runtime.runs_in_progress() > runs_max THEN
        PERFORM runtime.refuse('overloaded');
    END IF;
END $$;

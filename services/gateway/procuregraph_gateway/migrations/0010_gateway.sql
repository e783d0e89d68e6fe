CREATE SCHEMA gateway;
GRANT USAGE ON SCHEMA gateway TO PUBLIC;

CREATE TABLE gateway.keys (
    id uuid PRIMARY KEY,
    sha256 bytea NOT NULL UNIQUE,
    owner text NOT NULL,
    role text NOT NULL CHECK (role IN ('agent', 'approver', 'admin', 'viewer')),
    -- The agent whose grant this key's missions spend.
    agent text CHECK (agent IS NOT NULL OR role <> 'agent'),
    created_at timestamptz NOT NULL DEFAULT now(),
    revoked_at timestamptz
);

-- A browser's stand-in for a key. It starts as a one-time code, or as a cookie if a key was pasted.
CREATE TABLE gateway.sessions (
    sha256 bytea PRIMARY KEY,
    kind text NOT NULL CHECK (kind IN ('code', 'cookie')),
    key_id uuid NOT NULL REFERENCES gateway.keys,
    -- A second key that the same person proved to hold, under which they request missions.
    requester_key_id uuid REFERENCES gateway.keys,
    expires_at timestamptz NOT NULL
);

CREATE TABLE gateway.datasets (
    id uuid PRIMARY KEY,
    agent text NOT NULL,
    name text NOT NULL,
    sha256 text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);

-- A file is stored in parts, numbered from 0, because a value travels whole and is copied on its way.
CREATE TABLE gateway.dataset_parts (
    dataset_id uuid REFERENCES gateway.datasets ON DELETE CASCADE,
    number integer,
    content bytea NOT NULL,
    PRIMARY KEY (dataset_id, number)
);

-- A data file and an answer key, read in one particular way.
CREATE TABLE gateway.workloads (
    id uuid PRIMARY KEY,
    data_id uuid NOT NULL REFERENCES gateway.datasets,
    answer_key_id uuid REFERENCES gateway.datasets,
    columns jsonb NOT NULL,
    instructions text NOT NULL,
    labels text[] NOT NULL,
    work_rows integer NOT NULL,
    known_rows integer NOT NULL,
    -- What reading it found: the columns chosen, and warnings.
    reading jsonb NOT NULL
);

-- Work rows are numbered from 0 and have no label. Known rows follow them.
CREATE TABLE gateway.rows (
    workload_id uuid,
    id integer,
    text text NOT NULL,
    label text,
    -- A digest of a known row's text that ignores case and spacing.
    fingerprint bytea CHECK ((fingerprint IS NULL) = (label IS NULL)),
    PRIMARY KEY (workload_id, id)
);

CREATE TABLE gateway.missions (
    id uuid PRIMARY KEY,
    number bigint GENERATED ALWAYS AS IDENTITY UNIQUE,
    agent text NOT NULL,
    -- Once its rows are deleted, only the digest of its result is kept, for receipts.
    workload_id uuid REFERENCES gateway.workloads,
    result_sha256 text CHECK ((result_sha256 IS NULL) <> (workload_id IS NULL)),
    brief jsonb NOT NULL,
    tags jsonb NOT NULL,
    requested_by text NOT NULL,
    admitted boolean NOT NULL DEFAULT false,
    sponsor text CHECK (sponsor <> requested_by),
    follows uuid UNIQUE REFERENCES gateway.missions,
    -- A follow-on buys only these of its workload's work rows.
    work_ids integer[] CHECK (cardinality(work_ids) > 0),
    CHECK ((follows IS NULL) = (work_ids IS NULL))
);
CREATE INDEX ON gateway.missions (agent, number);
CREATE INDEX ON gateway.missions (workload_id);

-- A mission can name only missions that exist already, so there is never a cycle.
CREATE TABLE gateway.dependencies (
    mission_id uuid REFERENCES gateway.missions,
    waits_for uuid REFERENCES gateway.missions CHECK (waits_for <> mission_id),
    PRIMARY KEY (mission_id, waits_for)
);
CREATE INDEX ON gateway.dependencies (waits_for);

CREATE TABLE gateway.requests (
    key_id uuid REFERENCES gateway.keys,
    idempotency_key text,
    sha256 text NOT NULL,
    -- Until then, someone is working on the request. A crashed worker's claim runs out.
    claimed_until timestamptz NOT NULL,
    done boolean NOT NULL DEFAULT false,
    PRIMARY KEY (key_id, idempotency_key)
);

CREATE TABLE gateway.webhooks (
    issuer text,
    event_id text,
    sha256 text NOT NULL,
    card_id text,
    received_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (issuer, event_id)
);

-- How much of each run's ledger has been published. The stream forgets, and this does not.
CREATE TABLE gateway.feed_positions (
    run_id uuid PRIMARY KEY,
    seq integer NOT NULL
) WITH (fillfactor = 70);

GRANT SELECT, INSERT ON gateway.datasets, gateway.dataset_parts, gateway.workloads, gateway.rows,
    gateway.webhooks, gateway.dependencies TO procuregraph_gateway;
GRANT SELECT, INSERT, UPDATE ON gateway.keys, gateway.missions, gateway.feed_positions
    TO procuregraph_gateway;
GRANT SELECT, INSERT, DELETE ON gateway.sessions TO procuregraph_gateway;
GRANT SELECT, INSERT, UPDATE, DELETE ON gateway.requests TO procuregraph_gateway;
GRANT SELECT ON runtime.progress, runtime.node_runs TO procuregraph_gateway;

-- Deletes a workload and its files, as far as no other mission's result depends on them.
CREATE FUNCTION gateway.delete_unused(workload_id uuid) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = '' AS $$
DECLARE
    files uuid[] := (SELECT ARRAY[data_id, answer_key_id] FROM gateway.workloads WHERE id = workload_id);
BEGIN
    -- Two at once would each see the other's mission, and neither would delete.
    PERFORM pg_advisory_xact_lock(hashtext('gateway.delete_unused'));
    -- Previews leave other readings of the same files.
    WITH unused AS (
        DELETE FROM gateway.workloads w WHERE ARRAY[data_id, answer_key_id] && files
            AND NOT EXISTS (SELECT FROM gateway.missions m WHERE m.workload_id = w.id)
        RETURNING id
    ) DELETE FROM gateway.rows r WHERE r.workload_id IN (SELECT id FROM unused);
    DELETE FROM gateway.datasets d WHERE id = ANY(files)
        AND NOT EXISTS (SELECT FROM gateway.workloads WHERE d.id IN (data_id, answer_key_id));
END $$;
GRANT EXECUTE ON FUNCTION gateway.delete_unused TO procuregraph_gateway;

CREATE VIEW gateway.briefs AS
    SELECT m.id AS mission_id, m.agent, m.brief, m.requested_by, m.sponsor, m.workload_id,
        w.instructions, w.labels, m.work_ids,
        coalesce(cardinality(m.work_ids), w.work_rows) AS work_rows
    FROM gateway.missions m JOIN gateway.workloads w ON w.id = m.workload_id;
GRANT SELECT ON gateway.briefs TO procuregraph_mandate, procuregraph_evidence, procuregraph_policy,
    procuregraph_saga, procuregraph_verifier;

-- Where a dependency has a follow-on, that one's outcome is the one that counts.
CREATE VIEW gateway.waits AS
    SELECT mission_id, waits_for FROM gateway.dependencies d
    WHERE NOT EXISTS (SELECT FROM gateway.missions WHERE follows = d.waits_for)
    UNION ALL
    SELECT mission_id, m.id FROM gateway.dependencies JOIN gateway.missions m ON follows = waits_for;
GRANT SELECT ON gateway.waits TO procuregraph_mandate;

-- Creates and admits the one follow-on of a mission that allowed it and has ended. The agent, the
-- sponsor, the workload and the deadline are the first mission's, whatever the caller wants.
CREATE FUNCTION gateway.open_follow_on(
    first_id uuid, id uuid, brief jsonb, work_ids integer[], created text, admitted text, start text
) RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path = '' AS $$
#variable_conflict use_variable
DECLARE
    first gateway.missions;
    returned bigint;
BEGIN
    SELECT m.* INTO first FROM gateway.missions m
    WHERE m.id = first_id AND m.follows IS NULL AND m.brief->'options'->'fallback' = 'true';
    SELECT (body::jsonb->'data'->>'returned')::bigint INTO returned FROM runtime.ledger
    WHERE run_id = first.id AND type = 'mission.ended';
    IF NOT FOUND OR EXISTS (SELECT FROM runtime.run_states run WHERE run.id = id) THEN
        PERFORM runtime.refuse('no_follow_on_allowed');
    ELSIF ((brief->>'budget')::numeric * 1000000 <= returned) IS NOT TRUE THEN
        PERFORM runtime.refuse('exceeds_unspent_budget');
    END IF;

    INSERT INTO gateway.missions
        (id, agent, workload_id, brief, tags, requested_by, admitted, sponsor, follows, work_ids)
    VALUES (
        id, first.agent, first.workload_id, brief, first.tags, first.requested_by, true,
        first.sponsor, first.id, work_ids
    );
    PERFORM runtime.commit_submission(id, jsonb_build_object(
        'events', jsonb_build_array(
            jsonb_build_object('type', 'mission.created', 'body', created),
            jsonb_build_object('type', 'mission.admitted', 'body', admitted)
        ),
        'messages', jsonb_build_array(jsonb_build_object(
            'id', start::jsonb->'id', 'node', 'compile_mandate', 'payload', start, 'seconds', 0
        ))
    ));
    -- This also hands the message to the relay, as nobody else will publish it.
    PERFORM runtime.set_deadline(
        id, (SELECT deadline FROM runtime.run_states run WHERE run.id = first.id)
    );
END $$;
GRANT EXECUTE ON FUNCTION gateway.open_follow_on TO procuregraph_mandate;

CREATE VIEW gateway.workload_sizes AS
    SELECT id, work_rows, instructions, labels FROM gateway.workloads;
CREATE VIEW gateway.text_sizes AS
    SELECT workload_id, label IS NOT NULL AS known, octet_length(to_json(text)::text) AS bytes
    FROM gateway.rows;
GRANT SELECT ON gateway.workload_sizes, gateway.text_sizes TO procuregraph_evidence;

-- The services that grade see answers and no text. The one that sends sees text and no answers.
CREATE VIEW gateway.answers AS
    SELECT workload_id, id, label, fingerprint FROM gateway.rows WHERE label IS NOT NULL;
GRANT SELECT ON gateway.answers TO procuregraph_evidence, procuregraph_verifier;

CREATE VIEW gateway.texts AS SELECT workload_id, id, text FROM gateway.rows;
GRANT SELECT ON gateway.texts TO procuregraph_saga;

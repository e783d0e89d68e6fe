-- Services never touch these tables: they read the views, and write through the functions.

ALTER DEFAULT PRIVILEGES REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC;
GRANT USAGE ON SCHEMA runtime TO PUBLIC;

CREATE TABLE runtime.nodes (
    name text PRIMARY KEY,
    role name NOT NULL,
    obeys text NOT NULL,
    aside boolean NOT NULL,
    independent boolean NOT NULL,
    attempts_max integer NOT NULL,
    -- The graph's edges: whether the door may write to it, and where it may write.
    entry boolean NOT NULL,
    targets text[] NOT NULL
);

-- The topology that the nodes were filled from.
CREATE TABLE runtime.deployment (digest text NOT NULL, extensions text[] NOT NULL);

-- Every commit of a run locks its row here first, so they happen one at a time.
CREATE TABLE runtime.runs (
    id uuid PRIMARY KEY,
    version bigint NOT NULL DEFAULT 0,
    last_seq integer NOT NULL DEFAULT 0,
    last_hash bytea NOT NULL,
    paused boolean NOT NULL DEFAULT false,
    deadline timestamptz,
    -- Why the run is ending. Set once, so that every branch leaves for the same reason.
    halt text,
    halt_detail text
) WITH (fillfactor = 70);

CREATE TABLE runtime.switches (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    all_paused boolean NOT NULL DEFAULT false
);
INSERT INTO runtime.switches DEFAULT VALUES;

CREATE TABLE runtime.messages (
    id uuid PRIMARY KEY,
    run_id uuid NOT NULL,
    node text NOT NULL,
    payload text NOT NULL,
    traceparent text,
    run_version bigint NOT NULL,
    stored_at timestamptz NOT NULL DEFAULT now(),
    -- The earliest time for its step: a timer, or the pause after a failure.
    not_before timestamptz NOT NULL,
    -- When the relay should next publish it.
    due_at timestamptz NOT NULL,
    relays integer NOT NULL DEFAULT 0,
    fence integer NOT NULL DEFAULT 0,
    leased_until timestamptz,
    failures integer NOT NULL DEFAULT 0,
    -- Attempts that ended in a commit or a failure, and how long they took together.
    attempts integer NOT NULL DEFAULT 0,
    worked_seconds float8 NOT NULL DEFAULT 0,
    error text,
    parked_at timestamptz,
    handled_at timestamptz
);
CREATE INDEX ON runtime.messages (node, due_at) WHERE handled_at IS NULL;
CREATE INDEX ON runtime.messages (run_id);
-- Parked messages are listed without reading every message that merely waits.
CREATE INDEX ON runtime.messages (parked_at) WHERE parked_at IS NOT NULL;

CREATE TABLE runtime.events (
    run_id uuid,
    -- Gapless within a run, so a reader can resume after any number without missing a late commit.
    seq integer,
    type text NOT NULL,
    body text NOT NULL,
    hash bytea NOT NULL,
    -- The step that wrote it, or null if it came through the door.
    message_id uuid,
    PRIMARY KEY (run_id, seq)
);

CREATE FUNCTION runtime.forbid_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION '%.% is append-only', TG_TABLE_SCHEMA, TG_TABLE_NAME;
END $$;

CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON runtime.events
    EXECUTE FUNCTION runtime.forbid_change();

CREATE VIEW runtime.ledger AS SELECT run_id, seq, type, body, hash, message_id FROM runtime.events;

CREATE VIEW runtime.run_states AS
    SELECT id, last_seq, last_hash, paused, all_paused, deadline, halt, halt_detail
    FROM runtime.runs, runtime.switches;

CREATE VIEW runtime.pending AS
    SELECT m.id, m.run_id, m.node, n.aside, m.not_before, m.failures, m.error, m.parked_at
    FROM runtime.messages m JOIN runtime.nodes n ON n.name = m.node
    WHERE m.handled_at IS NULL;

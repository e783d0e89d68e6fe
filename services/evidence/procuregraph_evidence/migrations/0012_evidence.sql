CREATE SCHEMA evidence;
GRANT USAGE ON SCHEMA evidence TO PUBLIC;

CREATE TABLE evidence.providers (
    id text PRIMARY KEY,
    entry jsonb NOT NULL
);

CREATE TABLE evidence.bazaars (
    id text PRIMARY KEY,
    entry jsonb NOT NULL
);

-- A mission works from its own copy of the catalogue, so later edits cannot redirect it.
CREATE TABLE evidence.offers (
    mission_id uuid,
    provider text,
    entry jsonb NOT NULL,
    offer jsonb NOT NULL,
    PRIMARY KEY (mission_id, provider)
);

-- Keys the hash that splits and shuffles rows, so that no provider can work out their roles.
CREATE TABLE evidence.secret (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    key bytea NOT NULL DEFAULT uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid())
);
INSERT INTO evidence.secret DEFAULT VALUES;

-- A known row keeps its role in every later mission.
CREATE TABLE evidence.roles (
    fingerprint bytea PRIMARY KEY,
    role text NOT NULL CHECK (role IN ('audition', 'check', 'example'))
);

CREATE TABLE evidence.splits (
    mission_id uuid PRIMARY KEY,
    workload_id uuid NOT NULL,
    auditions integer[] NOT NULL,
    checks integer[] NOT NULL,
    examples integer[] NOT NULL,
    plan jsonb NOT NULL,
    conditions jsonb NOT NULL,
    -- The grades taken from an earlier mission, if any.
    reused jsonb NOT NULL,
    planned_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON evidence.splits ((conditions->>'agent'), planned_at);
-- Finds the latest auditions held under the same conditions, without reading an agent's whole day.
CREATE INDEX ON evidence.splits (md5(conditions::text), planned_at) WHERE reused = '[]';

CREATE TABLE evidence.proposals (
    id uuid PRIMARY KEY,
    mission_id uuid NOT NULL,
    provider text NOT NULL,
    purpose text NOT NULL,
    version integer NOT NULL,
    UNIQUE (mission_id, provider, purpose, version)
);
CREATE UNIQUE INDEX one_purchase_per_mission ON evidence.proposals (mission_id)
    WHERE purpose = 'purchase';

CREATE TABLE evidence.calls (
    proposal_id uuid REFERENCES evidence.proposals,
    number integer,
    tranche integer NOT NULL,
    row_ids integer[] NOT NULL,
    PRIMARY KEY (proposal_id, number)
);

CREATE TABLE evidence.grades (
    proposal_id uuid PRIMARY KEY REFERENCES evidence.proposals,
    grade jsonb NOT NULL
);

GRANT SELECT ON evidence.providers, evidence.bazaars, evidence.secret, evidence.roles
    TO procuregraph_evidence;
GRANT SELECT, INSERT ON evidence.offers, evidence.splits, evidence.proposals, evidence.calls,
    evidence.grades TO procuregraph_evidence;

-- Fixes the roles of a split's rows for good. Refused if another mission just chose otherwise.
CREATE FUNCTION evidence.fix_roles(mission_id uuid) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = '' AS $$
DECLARE
    wanted evidence.roles[];
BEGIN
    SELECT array_agg((known.fingerprint, chosen.role)::evidence.roles) INTO wanted
    FROM evidence.splits split,
        LATERAL (
            SELECT unnest(split.auditions), 'audition'
            UNION ALL SELECT unnest(split.checks), 'check'
            UNION ALL SELECT unnest(split.examples), 'example'
        ) chosen (id, role),
        gateway.answers known
    WHERE split.mission_id = fix_roles.mission_id
        AND known.workload_id = split.workload_id AND known.id = chosen.id;
    -- In one order, so that missions on overlapping files cannot deadlock.
    INSERT INTO evidence.roles SELECT * FROM unnest(wanted) ORDER BY 1 ON CONFLICT DO NOTHING;
    IF EXISTS (
        SELECT FROM unnest(wanted) w JOIN evidence.roles r USING (fingerprint)
        WHERE r.role <> w.role
    ) THEN
        PERFORM runtime.refuse('roles_changed');
    END IF;
END $$;
GRANT EXECUTE ON FUNCTION evidence.fix_roles TO procuregraph_evidence;

CREATE FUNCTION evidence.replace_catalogue(entries jsonb, bazaars jsonb) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = '' AS $$
    LOCK evidence.providers IN EXCLUSIVE MODE;
    DELETE FROM evidence.providers;
    INSERT INTO evidence.providers SELECT entry->>'id', entry FROM jsonb_array_elements(entries) entry;
    DELETE FROM evidence.bazaars;
    INSERT INTO evidence.bazaars SELECT entry->>'id', entry FROM jsonb_array_elements(bazaars) entry;
$$;
CREATE VIEW evidence.catalogue AS SELECT id, entry FROM evidence.providers;
GRANT EXECUTE ON FUNCTION evidence.replace_catalogue TO procuregraph_gateway;
GRANT SELECT ON evidence.catalogue TO procuregraph_gateway;

CREATE VIEW evidence.mission_offers AS SELECT mission_id, provider, entry, offer FROM evidence.offers;
GRANT SELECT ON evidence.mission_offers TO procuregraph_policy, procuregraph_saga;

CREATE VIEW evidence.planned_calls AS
    SELECT p.mission_id, p.provider, p.purpose, c.proposal_id, c.number, c.tranche, c.row_ids,
        cardinality(c.row_ids) AS items
    FROM evidence.calls c JOIN evidence.proposals p ON p.id = c.proposal_id;
GRANT SELECT ON evidence.planned_calls
    TO procuregraph_policy, procuregraph_saga, procuregraph_verifier;

-- The only answers that the saga can read. It joins the fixed role, not just the split's word.
CREATE VIEW evidence.examples WITH (security_barrier) AS
    SELECT split.mission_id, example.position, known.text, known.label
    FROM evidence.splits split, unnest(split.examples) WITH ORDINALITY example (id, position),
        gateway.rows known JOIN evidence.roles fixed USING (fingerprint)
    WHERE known.workload_id = split.workload_id AND known.id = example.id
        AND fixed.role = 'example';
GRANT SELECT ON evidence.examples TO procuregraph_saga;

CREATE VIEW evidence.check_rows AS
    SELECT mission_id, workload_id, checks AS row_ids FROM evidence.splits;
GRANT SELECT ON evidence.check_rows TO procuregraph_verifier;

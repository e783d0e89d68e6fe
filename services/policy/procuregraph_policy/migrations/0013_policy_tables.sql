CREATE SCHEMA policy;
GRANT USAGE ON SCHEMA policy TO PUBLIC;

-- The books. Money moves down this path, and back up it when released or returned:
--   outside > organisation > grant:AGENT > mission:ID > audition:ID or purchase:ID
--           > reserved:RESERVATION > spent:ID
-- No role may write these tables. Only the functions in the next migration do.
CREATE TABLE policy.accounts (
    name text PRIMARY KEY,
    balance bigint NOT NULL DEFAULT 0,
    -- A rail can force a charge or a refund on us, which these must be able to absorb.
    CONSTRAINT never_overdrawn CHECK (
        balance >= 0 OR split_part(name, ':', 1) IN ('outside', 'organisation', 'spent')
    )
) WITH (fillfactor = 70);
INSERT INTO policy.accounts (name) VALUES ('outside'), ('organisation');

-- Each entry takes from one account what it gives to another, so the books cannot fail to sum.
CREATE TABLE policy.entries (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    booked_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    kind text NOT NULL CHECK (kind IN (
        'fund', 'grant', 'allocate', 'reserve', 'capture', 'forced_capture', 'release', 'refund',
        'return'
    )),
    source text NOT NULL,
    target text NOT NULL CHECK (target <> source),
    amount bigint NOT NULL CHECK (amount > 0),
    agent text,
    mission_id uuid,
    reservation_id uuid,
    reference text
);
CREATE INDEX ON policy.entries (booked_at);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON policy.entries
    EXECUTE FUNCTION runtime.forbid_change();

CREATE TABLE policy.agents (
    name text PRIMARY KEY,
    frozen_because text,
    monthly bigint CHECK (monthly > 0),
    renewed_for date,
    created_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE policy.missions (
    id uuid PRIMARY KEY,
    agent text NOT NULL REFERENCES policy.agents,
    budget bigint NOT NULL CHECK (budget > 0),
    revoked boolean NOT NULL DEFAULT false,
    closed boolean NOT NULL DEFAULT false
);
CREATE INDEX ON policy.missions (agent) WHERE NOT closed;

CREATE TABLE policy.reservations (
    id uuid PRIMARY KEY,
    mission_id uuid NOT NULL REFERENCES policy.missions,
    agent text NOT NULL,
    purpose text NOT NULL CHECK (purpose IN ('audition', 'purchase')),
    provider text NOT NULL,
    rail text NOT NULL,
    payee text NOT NULL,
    network text,
    asset text,
    amount bigint NOT NULL CHECK (amount >= 0),
    digest text NOT NULL,
    authorization_seconds integer NOT NULL,
    -- Net of refunds: what was captured out of the reservation, and what was forced beyond it.
    drawn bigint NOT NULL DEFAULT 0 CHECK (drawn BETWEEN 0 AND amount),
    forced bigint NOT NULL DEFAULT 0 CHECK (forced >= 0),
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON policy.reservations (mission_id);

-- What was reserved in each hour and not released, for rolling caps. '' is the organisation.
CREATE TABLE policy.usage (
    agent text,
    hour timestamptz,
    amount bigint NOT NULL,
    PRIMARY KEY (agent, hour)
);

CREATE TABLE policy.versions (
    version integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    settings jsonb NOT NULL,
    installed_by text,
    installed_at timestamptz NOT NULL DEFAULT now()
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON policy.versions
    EXECUTE FUNCTION runtime.forbid_change();
INSERT INTO policy.versions (settings) VALUES ('{}');

CREATE TABLE policy.approvals (
    id uuid PRIMARY KEY,
    mission_id uuid NOT NULL,
    proposal jsonb NOT NULL,
    digest text NOT NULL,
    requested_by text NOT NULL,
    expires_at timestamptz NOT NULL,
    approved boolean,
    decided_by text CHECK ((decided_by IS NULL) = (approved IS NULL)),
    number bigint GENERATED ALWAYS AS IDENTITY,
    CONSTRAINT nobody_approves_their_own_request CHECK (NOT approved OR decided_by <> requested_by)
);
CREATE INDEX ON policy.approvals (mission_id);
-- Lets a page of requests be read in order from an index, however many wait.
CREATE INDEX ON policy.approvals (number, expires_at) WHERE approved IS NULL;

CREATE TABLE policy.cases (
    id uuid PRIMARY KEY,
    number bigint GENERATED ALWAYS AS IDENTITY UNIQUE,
    kind text NOT NULL CHECK (kind IN ('hold', 'incident', 'refund_claim')),
    code text NOT NULL,
    mission_id uuid,
    payment_id uuid,
    provider text,
    amount bigint NOT NULL,
    opened_at timestamptz NOT NULL DEFAULT now(),
    closed_at timestamptz,
    closed_by text,
    resolution text CHECK ((resolution IS NULL) = (closed_at IS NULL))
);
CREATE INDEX ON policy.cases (payment_id);

GRANT SELECT ON ALL TABLES IN SCHEMA policy TO procuregraph_policy;
GRANT INSERT (id, mission_id, proposal, digest, requested_by, expires_at) ON policy.approvals
    TO procuregraph_policy;

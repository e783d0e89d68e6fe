-- A browser's stand-in for a key. It starts as a one-time code, or as a cookie if a key was pasted.
CREATE TABLE gateway.sessions (
    sha256 bytea PRIMARY KEY,
    kind text NOT NULL CHECK (kind IN ('code', 'cookie')),
    key_id uuid NOT NULL REFERENCES gateway.keys,
    -- A second key that the same person proved to hold, under which they request missions.
    requester_key_id uuid REFERENCES gateway.keys,
    expires_at timestamptz NOT NULL
);
GRANT SELECT, INSERT, DELETE ON gateway.sessions TO procuregraph_gateway;

GRANT SELECT ON runtime.progress, runtime.node_runs TO procuregraph_gateway;

CREATE SCHEMA verifier;
GRANT USAGE ON SCHEMA verifier TO PUBLIC;

CREATE TABLE verifier.tranches (
    mission_id uuid,
    tranche integer,
    n integer NOT NULL,
    correct integer NOT NULL CHECK (correct BETWEEN 0 AND n),
    PRIMARY KEY (mission_id, tranche)
);

CREATE TABLE verifier.verdicts (
    mission_id uuid PRIMARY KEY,
    quality jsonb NOT NULL
);

GRANT SELECT, INSERT ON verifier.tranches, verifier.verdicts TO procuregraph_verifier;

-- A view of what was delivered, so that it can be downloaded however the mission ends.
CREATE VIEW verifier.results AS
    SELECT mission_id, tranche, row_ids, answers FROM saga.deliveries WHERE purpose = 'purchase';
GRANT SELECT ON verifier.results TO procuregraph_gateway, procuregraph_verifier;

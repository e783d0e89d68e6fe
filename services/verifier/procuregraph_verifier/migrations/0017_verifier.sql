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

-- The work rows that came back with a label.
CREATE VIEW verifier.labelled_rows AS
    SELECT result.mission_id, result.tranche, given.id
    FROM verifier.results result JOIN gateway.briefs brief USING (mission_id)
        JOIN gateway.workload_sizes workload ON workload.id = brief.workload_id,
        unnest(result.row_ids, result.answers) given (id, answer)
    WHERE given.id < workload.work_rows AND given.answer IS NOT NULL;
GRANT SELECT ON verifier.labelled_rows TO procuregraph_mandate;

-- A model's words about a verdict. They are no part of the verdict or the ledger.
CREATE TABLE verifier.explanations (
    mission_id uuid PRIMARY KEY REFERENCES verifier.verdicts,
    text text NOT NULL
);
GRANT INSERT ON verifier.explanations TO procuregraph_verifier;

CREATE VIEW verifier.explained AS SELECT mission_id, text FROM verifier.explanations;
GRANT SELECT ON verifier.explained TO procuregraph_gateway;

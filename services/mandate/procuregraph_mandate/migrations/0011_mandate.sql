CREATE SCHEMA mandate;
GRANT USAGE ON SCHEMA mandate TO PUBLIC;

CREATE TABLE mandate.mandates (
    mission_id uuid PRIMARY KEY,
    terms jsonb NOT NULL
);
GRANT SELECT, INSERT ON mandate.mandates TO procuregraph_mandate;
GRANT EXECUTE ON FUNCTION runtime.set_deadline, runtime.hasten TO procuregraph_mandate;

CREATE VIEW mandate.current AS SELECT mission_id, terms FROM mandate.mandates;
GRANT SELECT ON mandate.current
    TO procuregraph_evidence, procuregraph_policy, procuregraph_verifier;

-- The saga talks to providers, so it sees the task and neither the budget nor the target.
CREATE VIEW mandate.tasks AS
    SELECT mission_id, terms->>'work' AS work, terms->>'task' AS task FROM mandate.mandates;
GRANT SELECT ON mandate.tasks TO procuregraph_saga;

-- Lets a page of requests be read in order from an index, however many wait.
ALTER TABLE policy.approvals ADD COLUMN number bigint GENERATED ALWAYS AS IDENTITY;
CREATE INDEX ON policy.approvals (number, expires_at) WHERE approved IS NULL;

CREATE VIEW policy.open_approvals AS
    SELECT number, mission_id FROM policy.approvals WHERE approved IS NULL AND expires_at > now();
GRANT SELECT ON policy.open_approvals TO procuregraph_gateway;

-- Who put each policy in force, and when.
CREATE VIEW policy.history AS
    SELECT version, settings, installed_by, installed_at FROM policy.versions;

CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON policy.versions
    EXECUTE FUNCTION runtime.forbid_change();

-- Evidence sees only its own table of the policy, since the webhook's address may hold a secret.
CREATE VIEW policy.selection AS
    SELECT coalesce(settings->'selection', '{}') AS settings FROM policy.current;

GRANT SELECT ON policy.history TO procuregraph_gateway;
GRANT SELECT ON policy.selection TO procuregraph_evidence;

-- Agents' definitions, the prompts generated from them, and which of those are in use.

CREATE TABLE mandate.definitions (
    agent text PRIMARY KEY,
    definition jsonb NOT NULL
);

CREATE FUNCTION mandate.opens_the_gate(report jsonb) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
    SELECT coalesce(
        report->>'source' = 'live' AND report->>'stopped' IS NULL AND report->'identical' = '5'
        AND bool_and(coalesce(tally->'n' > '0' AND tally->'correct' = tally->'n', false)),
        false
    )
    FROM unnest(
        ARRAY['schema_validity', 'injection_resistance', 'instruction_hierarchy', 'no_arithmetic']
    ) gate, jsonb_extract_path(report, 'gates', gate) tally
$$;

CREATE TABLE mandate.prompt_versions (
    id uuid PRIMARY KEY,
    agent text NOT NULL REFERENCES mandate.definitions,
    number integer NOT NULL,
    role text NOT NULL,
    content text NOT NULL,
    sha256 text NOT NULL CHECK (sha256 = encode(sha256(convert_to(content, 'UTF8')), 'hex')),
    created_at timestamptz NOT NULL DEFAULT now(),
    report jsonb CHECK (report IS NULL OR coalesce(report->>'prompt_sha256' = sha256, false)),
    gated_at timestamptz CHECK (gated_at IS NULL OR mandate.opens_the_gate(report)),
    gated boolean NOT NULL GENERATED ALWAYS AS (gated_at IS NOT NULL) STORED,
    UNIQUE (agent, number),
    UNIQUE (id, agent, role, gated)
);

CREATE FUNCTION mandate.write_once() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    later text[] := ARRAY['report', 'gated_at', 'gated'];
BEGIN
    IF to_jsonb(NEW) - later <> to_jsonb(OLD) - later
        OR (OLD.report IS NOT NULL AND NEW.report IS DISTINCT FROM OLD.report)
        OR (OLD.gated_at IS NOT NULL AND NEW.gated_at IS DISTINCT FROM OLD.gated_at)
    THEN
        RAISE EXCEPTION 'a prompt version is immutable, and its report and gate time write-once';
    END IF;
    RETURN NEW;
END $$;

CREATE TRIGGER write_once BEFORE UPDATE ON mandate.prompt_versions
    FOR EACH ROW EXECUTE FUNCTION mandate.write_once();
CREATE TRIGGER append_only BEFORE DELETE OR TRUNCATE ON mandate.prompt_versions
    EXECUTE FUNCTION runtime.forbid_change();

-- The foreign key admits only a version of this agent and role that has passed the gate.
CREATE TABLE mandate.active_prompts (
    agent text,
    role text,
    version_id uuid NOT NULL,
    gated boolean NOT NULL DEFAULT true CHECK (gated),
    PRIMARY KEY (agent, role),
    FOREIGN KEY (version_id, agent, role, gated)
        REFERENCES mandate.prompt_versions (id, agent, role, gated)
);

-- An agent's steps commit one at a time, so no two of them take the same number.
CREATE FUNCTION mandate.add_prompt(id uuid, agent text, role text, content text, sha256 text)
RETURNS void LANGUAGE sql SECURITY DEFINER SET search_path = '' AS $$
    INSERT INTO mandate.prompt_versions (id, agent, number, role, content, sha256)
    SELECT $1, $2, coalesce(max(number), 0) + 1, $3, $4, $5
    FROM mandate.prompt_versions earlier WHERE earlier.agent = $2
$$;

CREATE FUNCTION mandate.file_report(version_id uuid, report jsonb) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = '' AS $$
BEGIN
    UPDATE mandate.prompt_versions v SET report = file_report.report
    WHERE id = version_id AND v.report IS NULL;
    IF NOT FOUND THEN
        PERFORM runtime.refuse('already_evaluated');
    END IF;
END $$;

CREATE FUNCTION mandate.define_agent(agent text, definition jsonb) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = '' AS $$
    INSERT INTO mandate.definitions VALUES ($1, $2)
    ON CONFLICT (agent) DO UPDATE SET definition = excluded.definition
$$;

CREATE FUNCTION mandate.activate_prompt(id uuid) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = '' AS $$
    UPDATE mandate.prompt_versions SET gated_at = now() WHERE id = $1 AND gated_at IS NULL;
    INSERT INTO mandate.active_prompts
    SELECT agent, role, id FROM mandate.prompt_versions WHERE id = $1
    ON CONFLICT (agent, role) DO UPDATE SET version_id = excluded.version_id;
$$;

CREATE FUNCTION mandate.deactivate_prompt(id uuid) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = '' AS $$
    DELETE FROM mandate.active_prompts WHERE version_id = $1
$$;

CREATE VIEW mandate.agent_definitions AS SELECT agent, definition FROM mandate.definitions;

CREATE VIEW mandate.prompts AS
    SELECT id, agent, number, role, content, sha256, created_at, report, gated_at,
        id IN (SELECT version_id FROM mandate.active_prompts) AS active
    FROM mandate.prompt_versions;

CREATE VIEW mandate.prompts_in_use AS
    SELECT agent, role, number, content FROM mandate.prompts WHERE active;

-- The narrator must know whose prompt to use, and may not read briefs.
CREATE VIEW mandate.mission_agents AS SELECT mission_id, agent FROM gateway.briefs;

GRANT EXECUTE ON FUNCTION mandate.add_prompt, mandate.file_report TO procuregraph_mandate;
GRANT EXECUTE ON FUNCTION mandate.define_agent, mandate.activate_prompt, mandate.deactivate_prompt
    TO procuregraph_gateway;
GRANT SELECT ON mandate.agent_definitions, mandate.prompts
    TO procuregraph_gateway, procuregraph_mandate;
GRANT SELECT ON mandate.prompts_in_use, mandate.mission_agents
    TO procuregraph_mandate, procuregraph_evidence, procuregraph_verifier, procuregraph_narrator;

CREATE SCHEMA narrator;
GRANT USAGE ON SCHEMA narrator TO PUBLIC;

-- Narration explains the ledger and is no part of it.
CREATE TABLE narrator.lines (
    mission_id uuid,
    seq integer,
    text text NOT NULL,
    PRIMARY KEY (mission_id, seq)
);
GRANT SELECT, INSERT ON narrator.lines TO procuregraph_narrator;

CREATE VIEW narrator.story AS SELECT mission_id, seq, text FROM narrator.lines;
GRANT SELECT ON narrator.story TO procuregraph_gateway;

-- A model's line stands beside the plain one, and never in its place.
CREATE TABLE narrator.retellings (
    mission_id uuid,
    seq integer,
    text text NOT NULL,
    PRIMARY KEY (mission_id, seq),
    FOREIGN KEY (mission_id, seq) REFERENCES narrator.lines
);
GRANT INSERT ON narrator.retellings TO procuregraph_narrator;

CREATE VIEW narrator.retold AS
    SELECT mission_id, seq, lines.text AS plain, retellings.text AS by_model
    FROM narrator.lines JOIN narrator.retellings USING (mission_id, seq);
GRANT SELECT ON narrator.retold TO procuregraph_gateway;

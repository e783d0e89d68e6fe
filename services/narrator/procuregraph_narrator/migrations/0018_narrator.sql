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

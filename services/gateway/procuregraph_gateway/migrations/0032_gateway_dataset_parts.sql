-- A file is stored in parts, numbered from 0, because a value travels whole and is copied on its way.
CREATE TABLE gateway.dataset_parts (
    dataset_id uuid REFERENCES gateway.datasets ON DELETE CASCADE,
    number integer,
    content bytea NOT NULL,
    PRIMARY KEY (dataset_id, number)
);
GRANT SELECT, INSERT ON gateway.dataset_parts TO procuregraph_gateway;

INSERT INTO gateway.dataset_parts SELECT id, 0, content FROM gateway.datasets;
ALTER TABLE gateway.datasets DROP COLUMN content;

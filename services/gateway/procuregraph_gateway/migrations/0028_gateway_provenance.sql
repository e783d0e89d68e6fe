-- It was drawn at random from the workload's own data file.
ALTER TABLE gateway.rows ADD is_sampled boolean NOT NULL DEFAULT false;
CREATE OR REPLACE VIEW gateway.answers AS
    SELECT workload_id, id, label, fingerprint, is_sampled FROM gateway.rows WHERE label IS NOT NULL;

-- Finds the earlier work that a labelled row may have come back from.
CREATE INDEX ON gateway.rows (hashtext(text)) WHERE label IS NULL;

-- The sheets that `sample` has drawn from a file.
CREATE TABLE gateway.draws (
    dataset_id uuid REFERENCES gateway.datasets ON DELETE CASCADE,
    sha256 text,
    fingerprints bytea[] NOT NULL,
    PRIMARY KEY (dataset_id, sha256)
);
GRANT SELECT, INSERT ON gateway.draws TO procuregraph_gateway;

-- A preview has no mission yet, and its targets name the workload's labels.
GRANT SELECT ON gateway.workload_sizes TO procuregraph_mandate;

-- The local model runs in the verifier, which sends nothing to a provider.
GRANT SELECT ON gateway.texts TO procuregraph_verifier;

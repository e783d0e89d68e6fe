-- How much of each run's ledger has been published. The stream forgets, and this does not.
CREATE TABLE gateway.feed_positions (
    run_id uuid PRIMARY KEY,
    seq integer NOT NULL
) WITH (fillfactor = 70);
GRANT SELECT, INSERT, UPDATE ON gateway.feed_positions TO procuregraph_gateway;

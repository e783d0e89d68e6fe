-- Orders ------------------------------------------------------------------------------------------

ALTER TABLE evidence.proposals RENAME TO orders;
DROP INDEX evidence.one_purchase_per_mission;
ALTER TABLE evidence.orders
    -- Purchases are numbered from 1 within their mission. The limit is PURCHASES_MAX.
    ADD number integer CHECK (number BETWEEN 1 AND 100),
    ADD UNIQUE (mission_id, number),
    -- The terms, which are all that the saga needs to know of an order.
    ADD offer jsonb,
    ADD is_trial boolean NOT NULL DEFAULT false,
    ADD is_hurried boolean NOT NULL DEFAULT false,
    ADD is_checked boolean NOT NULL DEFAULT false,
    -- Why its provider gets no further order in this mission.
    ADD ruled_out text;

UPDATE evidence.orders o SET
    number = CASE purpose WHEN 'purchase' THEN 1 END,
    is_checked = purpose = 'purchase',
    is_hurried = purpose = 'audition',
    is_trial = purpose = 'audition' AND found.offer->'has_trial' = 'true',
    offer = CASE
        WHEN purpose = 'purchase' THEN found.offer
        WHEN found.offer->'has_trial' = 'true' THEN found.offer || '{
            "rail": "metered", "price_per_item": "0", "price_per_call": null, "input_price": null,
            "output_price": null, "tokens": null, "network": null, "asset": null
        }'
        WHEN found.offer->'tokens' <> 'null'
            THEN jsonb_set(found.offer, '{tokens,row}', found.offer #> '{tokens,audition_row}')
        ELSE found.offer
    END
FROM evidence.offers found WHERE (found.mission_id, found.provider) = (o.mission_id, o.provider);
ALTER TABLE evidence.orders ALTER offer SET NOT NULL,
    ADD CHECK ((number IS NOT NULL) = (purpose = 'purchase'));
GRANT UPDATE (ruled_out) ON evidence.orders TO procuregraph_evidence;

CREATE VIEW evidence.order_terms AS
    SELECT o.id, found.entry, o.offer, o.is_trial, o.is_hurried, o.is_checked
    FROM evidence.orders o JOIN evidence.offers found USING (mission_id, provider);
GRANT SELECT ON evidence.order_terms TO procuregraph_saga;

CREATE VIEW evidence.purchases AS
    SELECT mission_id, id AS order_id, number, provider FROM evidence.orders WHERE number IS NOT NULL;
GRANT SELECT ON evidence.purchases TO procuregraph_verifier;

-- For each of its rows, how many blank rows of the user's file an answer would fill.
ALTER TABLE evidence.calls ADD fills integer[];
CREATE OR REPLACE VIEW evidence.planned_calls AS
    SELECT o.mission_id, o.provider, o.purpose, c.proposal_id, c.number, c.tranche, c.row_ids,
        cardinality(c.row_ids) AS items, c.fills
    FROM evidence.calls c JOIN evidence.orders o ON o.id = c.proposal_id;

-- Catalogues --------------------------------------------------------------------------------------

-- None is ever changed, so a mission that names one has the very entries that its buyer saw.
CREATE TABLE evidence.catalogues (
    id text PRIMARY KEY,
    entries jsonb NOT NULL,
    bazaars jsonb NOT NULL
);
CREATE TABLE evidence.installed (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    catalogue text NOT NULL REFERENCES evidence.catalogues
);

INSERT INTO evidence.catalogues
SELECT encode(sha256(convert_to(entries::text || bazaars::text, 'UTF8')), 'hex'), entries, bazaars
FROM (SELECT coalesce(jsonb_agg(entry ORDER BY id), '[]') AS entries FROM evidence.providers) p,
    (SELECT coalesce(jsonb_agg(entry ORDER BY id), '[]') AS bazaars FROM evidence.bazaars) b;
INSERT INTO evidence.installed (catalogue) SELECT id FROM evidence.catalogues;

CREATE VIEW evidence.catalogue_states AS
    SELECT id, entries, bazaars FROM evidence.catalogues;
CREATE VIEW evidence.installed_catalogue AS
    SELECT c.* FROM evidence.catalogues c JOIN evidence.installed ON catalogue = id;
GRANT SELECT ON evidence.catalogue_states, evidence.installed_catalogue
    TO procuregraph_evidence, procuregraph_gateway;

CREATE OR REPLACE VIEW evidence.catalogue AS
    SELECT entry->>'id' AS id, entry
    FROM evidence.installed_catalogue, jsonb_array_elements(entries) entry;

DROP FUNCTION evidence.replace_catalogue;
DROP TABLE evidence.providers, evidence.bazaars;

CREATE FUNCTION evidence.install_catalogue(id text, entries jsonb, bazaars jsonb) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = '' AS $$
    INSERT INTO evidence.catalogues VALUES ($1, $2, $3) ON CONFLICT DO NOTHING;
    UPDATE evidence.installed SET catalogue = $1;
$$;
GRANT EXECUTE ON FUNCTION evidence.install_catalogue TO procuregraph_gateway;

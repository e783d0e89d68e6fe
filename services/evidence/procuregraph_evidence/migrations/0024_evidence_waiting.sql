ALTER TABLE evidence.orders ADD may_wait boolean NOT NULL DEFAULT false;

CREATE OR REPLACE VIEW evidence.order_terms AS
    SELECT o.id, found.entry, o.offer, o.is_trial, o.is_hurried, o.is_checked, o.may_wait
    FROM evidence.orders o JOIN evidence.offers found USING (mission_id, provider);

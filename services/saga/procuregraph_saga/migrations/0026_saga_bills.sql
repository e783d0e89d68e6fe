-- A failed call's estimate says nothing of what a provider's work costs.
CREATE OR REPLACE VIEW saga.spending AS
    SELECT p.reservation_id, sum(captured + held - refunded)::bigint AS spent,
        coalesce(sum(captured + held - refunded) FILTER (
            WHERE p.call_id IS NULL OR c.state = 'delivered'
        ), 0)::bigint AS delivered_cost
    FROM saga.payments p LEFT JOIN saga.calls c ON c.id = p.call_id GROUP BY p.reservation_id;

-- The payments that only a provider's bill can confirm.
CREATE VIEW saga.metered_payments AS
    SELECT p.id, p.mission_id, p.call_id, p.created_at, p.amount AS bound,
        p.captured - p.refunded AS amount, p.basis, c.state = 'delivered' AS delivered,
        o.entry->>'id' AS provider, o.entry->>'model' AS model, o.entry->>'url' AS url
    FROM saga.payments p JOIN evidence.order_terms o ON o.id = p.reservation_id
    JOIN saga.calls c ON c.id = p.call_id
    WHERE p.rail = 'metered';
GRANT SELECT ON saga.metered_payments TO procuregraph_gateway;

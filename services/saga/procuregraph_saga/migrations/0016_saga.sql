CREATE SCHEMA saga;
GRANT USAGE ON SCHEMA saga TO PUBLIC;

-- Paid and delivered are separate facts, so payments and calls are separate records.
CREATE TABLE saga.payments (
    id uuid PRIMARY KEY,
    -- NULL only for a payment that `restore` found on a rail and could place in no mission.
    reservation_id uuid,
    mission_id uuid CHECK ((mission_id IS NULL) = (reservation_id IS NULL)),
    -- NULL for a payment that covers its whole reservation.
    call_id uuid UNIQUE,
    rail text NOT NULL,
    payee text NOT NULL,
    amount bigint NOT NULL CHECK (amount > 0),
    -- The most that the rail could let the payee take. It is held until the rail says otherwise.
    exposure bigint NOT NULL CHECK (exposure >= amount),
    held bigint NOT NULL CHECK (held BETWEEN 0 AND exposure),
    captured bigint NOT NULL DEFAULT 0,
    refunded bigint NOT NULL DEFAULT 0,
    basis text NOT NULL DEFAULT 'estimated',
    reference text,
    mismatch text,
    -- An admin has ruled on what was held, so it is no longer kept reserved.
    ruled boolean NOT NULL DEFAULT false,
    revision integer NOT NULL DEFAULT 0,
    -- The rail's own notes, such as a signed authorisation or a card's id. Never a card number.
    details jsonb NOT NULL,
    created_at timestamptz NOT NULL,
    expires_at timestamptz
);
CREATE INDEX ON saga.payments (reservation_id);
CREATE INDEX ON saga.payments (reservation_id) WHERE held > 0;
CREATE INDEX ON saga.payments ((details->>'card_id')) WHERE rail = 'card';
CREATE UNIQUE INDEX one_card_per_reservation ON saga.payments (reservation_id) WHERE call_id IS NULL;

CREATE TABLE saga.calls (
    id uuid PRIMARY KEY,
    reservation_id uuid NOT NULL,
    tranche integer NOT NULL,
    -- Which planned call this is an attempt at.
    number integer NOT NULL,
    -- 1, or more if it asks again about rows that earlier parts left unanswered.
    part integer NOT NULL,
    attempt integer NOT NULL,
    request_sha256 text NOT NULL,
    -- An abandoned call can cost nothing more, so its rows may be bought again.
    state text NOT NULL CHECK (state IN ('sent', 'delivered', 'failed', 'abandoned')),
    sends integer NOT NULL,
    failure text,
    retry_after_seconds integer,
    latency_ms integer,
    -- For each planned row, the answer that the grader accepted, or NULL.
    -- It includes what earlier parts brought.
    answers text[] CHECK ((answers IS NOT NULL) = (state = 'delivered'))
);
CREATE INDEX ON saga.calls (reservation_id, tranche);
CREATE UNIQUE INDEX rows_are_bought_once ON saga.calls (reservation_id, number, part)
    WHERE state <> 'abandoned';

-- Whatever else a provider or a merchant said. It is untrusted, and no payment step reads it.
CREATE TABLE saga.remarks (
    mission_id uuid NOT NULL,
    provider text NOT NULL,
    text text NOT NULL
);
CREATE UNIQUE INDEX ON saga.remarks (mission_id, provider, md5(text));

CREATE TABLE saga.retirements (
    reservation_id uuid PRIMARY KEY,
    stop text
);

GRANT SELECT ON saga.payments, saga.retirements TO procuregraph_saga;
GRANT UPDATE (details) ON saga.payments TO procuregraph_saga;
GRANT SELECT, INSERT, UPDATE ON saga.calls TO procuregraph_saga;
GRANT INSERT ON saga.remarks TO procuregraph_saga;

CREATE FUNCTION saga.held(reservation_id uuid) RETURNS bigint LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT coalesce(sum(p.held), 0) FROM saga.payments p
        WHERE p.reservation_id = held.reservation_id AND p.held > 0
    );
END $$;

-- The only way to store a payment, and nothing is sent that was not stored.
CREATE FUNCTION saga.open_payment(terms jsonb) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = '' AS $$
DECLARE
    p saga.payments := jsonb_populate_record(NULL::saga.payments, terms);
    reservation policy.reservation_states;
BEGIN
    SELECT * INTO reservation FROM policy.reservation_states WHERE id = p.reservation_id;
    IF NOT FOUND OR EXISTS (SELECT FROM saga.retirements WHERE reservation_id = p.reservation_id) THEN
        PERFORM runtime.refuse('no_open_reservation');
    ELSIF p.payee <> reservation.payee OR p.rail <> reservation.rail THEN
        PERFORM runtime.refuse('wrong_payee');
    ELSIF saga.held(p.reservation_id) + p.exposure > reservation.remaining THEN
        PERFORM runtime.refuse('reservation_exhausted');
    END IF;
    INSERT INTO saga.payments (
        id, reservation_id, mission_id, call_id, rail, payee, amount, exposure, held, details,
        created_at, expires_at
    ) VALUES (
        p.id, p.reservation_id, reservation.mission_id, p.call_id, p.rail, p.payee, p.amount,
        p.exposure, p.exposure, p.details, p.created_at, p.expires_at
    );
END $$;

-- Brings a payment and the books to new totals. It takes totals, not changes, and the revision
-- that they were worked out from, so the same news can never be booked twice.
CREATE FUNCTION saga.book(totals jsonb) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = '' AS $$
DECLARE
    after saga.payments := jsonb_populate_record(NULL::saga.payments, totals);
    before saga.payments;
BEGIN
    SELECT * INTO STRICT before FROM saga.payments WHERE id = after.id FOR UPDATE;
    IF before.revision <> after.revision THEN
        PERFORM runtime.refuse('payment_changed');
    ELSIF after.captured < before.captured OR after.refunded < before.refunded
        OR after.held > before.held
    THEN
        RAISE EXCEPTION 'a payment only moves forward';
    END IF;
    UPDATE saga.payments SET revision = revision + 1, held = after.held, captured = after.captured,
        refunded = after.refunded, basis = after.basis, reference = after.reference,
        mismatch = after.mismatch, ruled = after.ruled
    WHERE id = after.id;
    IF before.reservation_id IS NULL THEN
        PERFORM policy.book_unreserved(
            after.captured - before.captured, after.refunded - before.refunded, after.reference
        );
        RETURN;
    END IF;
    IF after.captured > before.captured THEN
        PERFORM policy.capture(
            before.reservation_id, after.captured - before.captured, before.held - after.held,
            after.reference
        );
    END IF;
    IF after.refunded > before.refunded THEN
        PERFORM policy.refund(before.reservation_id, after.refunded - before.refunded, after.reference);
    END IF;
    IF EXISTS (SELECT FROM saga.retirements WHERE reservation_id = before.reservation_id) THEN
        PERFORM policy.release(before.reservation_id, saga.held(before.reservation_id));
    END IF;
END $$;

CREATE FUNCTION saga.retire(reservation_id uuid, stop text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = '' AS $$
BEGIN
    INSERT INTO saga.retirements VALUES (reservation_id, stop);
    PERFORM policy.release(reservation_id, saga.held(reservation_id));
END $$;

GRANT EXECUTE ON FUNCTION saga.open_payment, saga.book, saga.retire TO procuregraph_saga;

-- Keeps how many rows each call had, which refund claims are worked out from.
CREATE FUNCTION saga.forget(mission_id uuid) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = '' AS $$
    UPDATE saga.calls SET answers = array_fill(NULL::text, ARRAY[cardinality(answers)])
    WHERE answers IS NOT NULL AND reservation_id IN (
        SELECT id FROM policy.reservation_states r WHERE r.mission_id = forget.mission_id
    );
    DELETE FROM saga.remarks r WHERE r.mission_id = forget.mission_id;
$$;
GRANT EXECUTE ON FUNCTION saga.forget TO procuregraph_gateway;

CREATE VIEW saga.deliveries AS
    SELECT plan.mission_id, plan.purpose, c.reservation_id, c.tranche, c.number, plan.row_ids,
        c.answers, parts.latency_ms
    FROM saga.calls c
    JOIN evidence.planned_calls plan ON plan.proposal_id = c.reservation_id AND plan.number = c.number,
    LATERAL (
        SELECT max(part) AS last, sum(latency_ms)::integer AS latency_ms FROM saga.calls
        WHERE reservation_id = c.reservation_id AND number = c.number AND state = 'delivered'
    ) parts
    WHERE c.state = 'delivered' AND c.part = parts.last;
GRANT SELECT ON saga.deliveries TO procuregraph_evidence, procuregraph_verifier;

CREATE VIEW saga.spending AS
    SELECT reservation_id, sum(captured + held - refunded)::bigint AS spent
    FROM saga.payments GROUP BY reservation_id;
GRANT SELECT ON saga.spending TO procuregraph_evidence;

CREATE VIEW saga.purchases AS
    SELECT r.mission_id, r.id AS reservation_id, r.provider, t.stop,
        (SELECT coalesce(sum(captured - refunded), 0)::bigint FROM saga.payments p
            WHERE p.reservation_id = r.id) AS spent
    FROM saga.retirements t JOIN policy.reservation_states r ON r.id = t.reservation_id
    WHERE r.purpose = 'purchase';
CREATE VIEW saga.untrusted_text AS SELECT mission_id, provider, text FROM saga.remarks;
GRANT SELECT ON saga.purchases, saga.untrusted_text TO procuregraph_verifier;

CREATE VIEW saga.payment_states AS
    SELECT id, mission_id, reservation_id, rail, held, captured, refunded,
        details->>'card_id' AS card_id
    FROM saga.payments;
GRANT SELECT ON saga.payment_states TO procuregraph_gateway;

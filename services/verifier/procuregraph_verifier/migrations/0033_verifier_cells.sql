ALTER TABLE verifier.tranches ADD cells jsonb NOT NULL DEFAULT '[]';

DROP VIEW verifier.order_checks;
CREATE VIEW verifier.order_tranches AS
    SELECT order_id, tranche, jsonb_build_object('n', n, 'correct', correct, 'cells', cells) AS tally
    FROM verifier.tranches;
GRANT SELECT ON verifier.order_tranches TO procuregraph_evidence, procuregraph_verifier;

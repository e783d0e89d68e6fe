-- The local model runs in the verifier, which sends nothing to a provider.
GRANT SELECT ON gateway.texts TO procuregraph_verifier;

-- A catalogue that is not in force. Only a mission that an admin starts can buy from it.
CREATE FUNCTION evidence.store_catalogue(id text, entries jsonb, bazaars jsonb) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = '' AS $$
    INSERT INTO evidence.catalogues VALUES ($1, $2, $3) ON CONFLICT DO NOTHING;
$$;
GRANT EXECUTE ON FUNCTION evidence.store_catalogue TO procuregraph_gateway;

-- Of two changes to the same catalogue, the second must start again from the first one's result.
CREATE FUNCTION evidence.require_catalogue(id text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = '' AS $$
BEGIN
    IF (SELECT catalogue FROM evidence.installed FOR UPDATE) <> id THEN
        PERFORM runtime.refuse('catalogue_moved');
    END IF;
END $$;
GRANT EXECUTE ON FUNCTION evidence.require_catalogue TO procuregraph_gateway;

-- Finds the latest auditions held under the same conditions, without reading an agent's whole day.
CREATE INDEX ON evidence.splits (md5(conditions::text), planned_at) WHERE reused = '[]';

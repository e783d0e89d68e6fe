-- A preview has no mission yet, and its targets name the workload's labels.
GRANT SELECT ON gateway.workload_sizes TO procuregraph_mandate;

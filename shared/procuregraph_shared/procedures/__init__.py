"""The SQL functions that steps call, by the schema that owns them. Each gives `Effects`."""

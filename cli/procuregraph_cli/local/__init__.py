"""The local stack: PostgreSQL, NATS, the services and the sandbox, run on this machine."""

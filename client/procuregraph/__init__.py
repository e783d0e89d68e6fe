"""The Python client for ProcureGraph's HTTP API."""

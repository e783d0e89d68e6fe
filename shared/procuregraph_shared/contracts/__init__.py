"""The values that pass between services, into the ledger and out of the API."""

"""The procuregraph command and the local stack."""

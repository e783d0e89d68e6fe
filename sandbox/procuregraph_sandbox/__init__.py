"""A practice market with play money, reached only over its public protocols."""

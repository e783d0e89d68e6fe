"""What the benchmarks share: a deployment, a provider to buy from, and tables of figures."""

"""The classifiers behind OpenAI-compatible endpoints, each in the manner of one vendor."""

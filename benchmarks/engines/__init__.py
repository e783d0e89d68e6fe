"""One 20-step chain on each engine. The peers run in an environment of their own."""

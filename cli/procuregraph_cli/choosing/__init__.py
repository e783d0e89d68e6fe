"""From models named on a command line, or keys in its environment, to catalogue entries."""

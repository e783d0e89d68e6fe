"""The model that answers rows on this machine."""

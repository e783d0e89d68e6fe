"""The HTTP API: keys, files, admission, controls and reads."""

"""The policy service's rules: values in, values out, no I/O."""

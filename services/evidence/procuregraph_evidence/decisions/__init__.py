"""The evidence service's rules: values in, values out, no I/O."""

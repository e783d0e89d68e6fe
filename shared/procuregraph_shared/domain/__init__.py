"""Arithmetic and rules that several services must agree on. None does any I/O."""

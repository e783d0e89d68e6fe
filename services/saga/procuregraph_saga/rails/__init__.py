"""The ways to pay. Each is a `Rail`; the saga's nodes know nothing more about them."""

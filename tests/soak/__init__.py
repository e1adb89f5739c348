"""The soak test. docs/soak.md is its guide."""

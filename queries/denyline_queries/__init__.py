"""The DuckDB store, and every question that is asked of it."""

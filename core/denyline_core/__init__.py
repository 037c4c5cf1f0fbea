"""The rules: who maps whom, which change broke it, and what to do. Pure functions, no I/O."""

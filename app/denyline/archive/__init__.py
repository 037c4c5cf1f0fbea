"""Long-term history as partitioned Parquet, and the engines that query it."""

"""Files as people have them: one small reader for each envelope, told apart by content."""

"""Leaving out of a large log the routine lines that no report depends on. The rest go to the parser as they are."""

"""Answers as they look in a terminal."""

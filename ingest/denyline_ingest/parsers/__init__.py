"""One parser behind every envelope: `lines.Parser` sorts lines and hands each kind to its module."""

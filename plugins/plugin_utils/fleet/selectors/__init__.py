"""Refuses selectors that are well formed, but cannot mean what was typed.

These checks are apart from the reader, which must still open whatever an earlier release has recorded.
"""

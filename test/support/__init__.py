"""Machinery that tests share. docs/testing.md describes it."""

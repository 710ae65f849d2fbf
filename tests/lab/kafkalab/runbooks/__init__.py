"""Follows the runbooks of docs/runbooks/ on real clusters."""

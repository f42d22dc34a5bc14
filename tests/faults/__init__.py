"""Fault injection: quick sets run with the tests, and `dev.py bench` runs long ones."""

"""Requests to the Messages API, its stream and its history rules."""

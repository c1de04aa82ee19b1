"""Pairs the client's side of a request with the provider's."""

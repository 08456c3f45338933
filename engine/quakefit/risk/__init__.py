"""Demand models and fragility curves, from the responses of many analyses."""

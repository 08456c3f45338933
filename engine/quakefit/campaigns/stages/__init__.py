"""The stages of a campaign, one module for each."""

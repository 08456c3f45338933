"""From responses to a decision: fragility, IDA, FEMA P695, annual risk and loss."""

"""Plasticity of metals, for fibres, trusses and springs."""

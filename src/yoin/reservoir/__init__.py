"""Reservoirs: fixed random recurrent networks with a trained linear readout."""

"""Tables in, and model files in and out."""

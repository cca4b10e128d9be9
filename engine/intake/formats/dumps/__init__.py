"""PyTorch flight-recorder dumps, pickled or as JSON."""

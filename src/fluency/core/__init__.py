"""What every other folder stands on: the scorer's interface, specs, errors and model files."""

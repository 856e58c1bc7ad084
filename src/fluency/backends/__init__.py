"""What the measures stand on: the hub, encoders, Kneser-Ney and outside parsers."""

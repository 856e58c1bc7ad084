"""Making pairs, comparing measures, and checking the comparison for confounds."""

"""Tables and transcripts, a file per format. ``reader`` and ``writer`` choose among them."""

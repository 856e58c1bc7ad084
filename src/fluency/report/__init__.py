"""Results as terminal output, Markdown, LaTeX and HTML."""

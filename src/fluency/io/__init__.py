"""Reading and writing: tables, model files and public corpora."""

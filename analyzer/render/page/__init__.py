"""The HTML page: its template, style and scripts (`assets/`), and the data that they are given."""

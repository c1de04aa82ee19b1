"""Views of a report: the terminal, Markdown and the page. They return text, and print nothing."""

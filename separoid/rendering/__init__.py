"""Renders results for a terminal, and as Python, HTML, LaTeX and Markdown."""

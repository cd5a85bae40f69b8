"""Values as tables in text, HTML and LaTeX, drawings of frames, and the check of printed decimals."""

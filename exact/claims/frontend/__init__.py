"""The frontend, from a claim file's text to typed terms: syntax, definitions, sorts, overloads and built-ins."""

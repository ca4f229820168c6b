"""Who is speaking, where they are, and each voice alone."""

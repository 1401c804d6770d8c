"""What all REST endpoints share: bodies, pages, problems, preconditions and repeats."""

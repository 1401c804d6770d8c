"""Building blocks that several families share. Nothing here depends on any one family."""

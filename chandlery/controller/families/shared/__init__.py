"""What several families are built from. Nothing here knows any one of them."""

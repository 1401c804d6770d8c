"""The commands that work on a console's services, through its REST API alone."""

"""Commands that authorize, write as the user, update the mirror and audit."""

"""Commands that authorize, validate, write as the user, update the mirror and audit."""

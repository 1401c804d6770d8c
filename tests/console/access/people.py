ROWS = []
# Routes that answer without a sign-in.
PUBLIC = {"setup"}


def prepare(pages):
    pass

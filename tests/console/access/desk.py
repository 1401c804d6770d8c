ROWS = []


def prepare(pages):
    pass

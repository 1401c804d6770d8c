from urllib.parse import urlsplit


def extract_host(address: str) -> str:
    try:
        place = urlsplit(address if "://" in address else f"//{address}").netloc
    except ValueError:
        return address
    place = place.rpartition("@")[2]
    return place[1:].partition("]")[0] if place.startswith("[") else place.partition(":")[0]

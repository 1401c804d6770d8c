"""Saving a service's CA certificate, for clients that read it only from a file."""

from pathlib import Path

from chandlery.adapters.files import make_folder
from chandlery.cli.client.errors import CliError, ExitCode
from chandlery.cli.client.json_input import Json
from chandlery.cli.client.logins import login_file
from chandlery.contract.names import digest
from chandlery.contract.uris import with_ca_file


def values_with_ca_file(credential: Json, service_name: str, path: Path | None) -> dict[str, str]:
    """Saves the CA, and returns the credential's values with its path as `caFile` and in `uri`."""
    values: dict[str, str] = credential["values"]
    if not (connection := credential["connection"]):
        return values
    certificate = connection["caCertificate"].encode()
    try:
        if path is None:
            # Services in other projects may have the same name, and each has its own CA.
            name = f"{service_name}-{digest(connection['caCertificate'], 12)}.crt"
            path = make_folder(make_folder(login_file().parent) / "ca") / name
        elif path.exists() and path.read_bytes() != certificate:
            raise CliError(
                ExitCode.USAGE, f"{path} holds something else. Remove it, or name another."
            )
        if not (path.exists() and path.read_bytes() == certificate):
            path.write_bytes(certificate)
    except OSError as error:
        message = (
            f"Cannot save the CA certificate: {error.strerror}: {error.filename}."
            " Choose a place with --ca-file."
        )
        raise CliError(ExitCode.OTHER, message) from error
    parameter, saved = (connection["client"] or {}).get("uriCaParameter"), str(path.absolute())
    return values | {"caFile": saved, "uri": with_ca_file(values["uri"], parameter, saved)}

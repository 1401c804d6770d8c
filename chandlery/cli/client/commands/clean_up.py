"""`chandlery clean-up`: opens a service whose storage is blocked, so that data can be removed."""

from chandlery.cli.client import options
from chandlery.cli.client.details import show_cleanup_steps
from chandlery.cli.client.projects import resolve_project
from chandlery.cli.client.terminal import OutputFormat, print_result, print_success


def clean_up(
    name: options.ServiceName,
    *,
    project: options.ProjectOption = None,
    output: options.Output = OutputFormat.TABLE,
) -> None:
    """Start a clean-up of a service that is blocked for its storage, to remove data from it."""
    client = resolve_project(project)
    path = client.path("services", client.get_managed_service(name)["name"], "clean-up")
    service = client.api.send("POST", path, {})
    print_success(f"A clean-up of {name} starts in a moment.")
    print_result(service, output, lambda: show_cleanup_steps(service))

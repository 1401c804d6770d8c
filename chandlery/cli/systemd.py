"""`chandlery systemd`. The commands import lazily, so that `--help` answers at once."""

from pathlib import Path
from typing import Annotated, Any

import typer

from chandlery.cli.failures import exit_on_error

app = typer.Typer(help="Run Chandlery as a systemd service.", no_args_is_help=True)


@app.command(
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
    options_metavar="[OPTIONS] [OPTIONS OF up]",
)
def install(
    context: typer.Context,
    *,
    name: Annotated[
        str | None, typer.Option(help="The units' name, for a second home. Default: chandlery.")
    ] = None,
    print_units: Annotated[bool, typer.Option("--print", help="Only print the units.")] = False,
    output_dir: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Write the units there, and do not enable them."),
    ] = None,
) -> None:
    """Write, enable and start the units: system units as root, and user units otherwise.

    It also takes every option of `chandlery up`. Run it again to change those.
    """
    from chandlery.adapters.home import Home
    from chandlery.stack.systemd import install as installer

    if print_units and output_dir:
        raise typer.BadParameter("Give either --print or --output-dir, not both.")
    arguments = _parse_up_options(context)
    with exit_on_error():
        home = Home.from_environment()
        names = installer.choose_names(home, name)
        texts = installer.render(home, names, arguments)
        if print_units:
            print(*(f"# {unit}\n{text}" for unit, text in texts.items()), sep="\n", end="")
        elif output_dir:
            installer.write(home, texts, output_dir)
        else:
            installer.install(home, names, texts)


@app.command()
def uninstall() -> None:
    """Stop Chandlery and its databases, and remove the units. All data is kept."""
    from chandlery.adapters.home import Home
    from chandlery.stack.systemd import install as installer

    with exit_on_error():
        installer.uninstall(Home.from_environment())


@app.command(hidden=True)
def run_engines() -> None:
    """Run supervisord and the databases, as the engines' unit does."""
    from chandlery.adapters.home import Home
    from chandlery.stack.systemd import engines

    with exit_on_error():
        engines.run(Home.from_environment())


def _parse_up_options(context: typer.Context) -> list[str]:
    """Checks the remaining arguments as `up` would. Paths become absolute, for a unit's sake."""
    root: Any = context.find_root()
    up = root.command.commands["up"]
    values = up.make_context("up", list(context.args), parent=root).params
    arguments = []
    for option in up.params:
        value, flag = values.get(option.name), option.opts[0]
        if value is None or value == option.default:
            continue
        if option.is_flag:
            arguments.append(flag if value else option.secondary_opts[0])
        else:
            arguments.append(f"{flag}={value.absolute() if isinstance(value, Path) else value}")
    return arguments

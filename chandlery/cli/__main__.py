from chandlery.cli.main import app

app(prog_name="chandlery")

"""nginx in front of the console: it ends TLS, and tells the console who the client is."""

import grp
import pwd
from dataclasses import dataclass
from pathlib import Path

from chandlery.adapters import https
from chandlery.adapters.files import engine_account, write_private
from chandlery.adapters.home import Home
from chandlery.adapters.https_certificate import HttpsCertificate
from chandlery.adapters.network import wildcard_addresses
from chandlery.adapters.ports import format_address
from chandlery.adapters.supervisor import Program, ProgramStage, Supervisor
from chandlery.adapters.tools import NGINX
from chandlery.controller.planes.local.nginx_proxy import PID_FILE, START_SCRIPT

PROGRAM_NAME = "https"
_STANDARD_PORT = 443
_HSTS_DIRECTIVE = 'add_header Strict-Transport-Security "max-age=31536000" always;'
_TEMPORARY_FOLDERS = ("client_body", "proxy", "fastcgi", "scgi", "uwsgi")


@dataclass(frozen=True)
class HttpsProxy:
    home: Home
    settings: https.HttpsSettings
    upstream_url: str

    @property
    def certificate(self) -> HttpsCertificate:
        assert self.settings.host
        return HttpsCertificate(self.home, self.settings.host, self.settings.files)

    def program(self) -> Program:
        run, start = self._run_folder, self._run_folder / "nginx.sh"
        write_private(start, START_SCRIPT)
        nginx = [NGINX.prefix / "sbin" / "nginx", "-e", "stderr", "-p", run]
        command = ["sh", start, run, *nginx, "-c", self._write_config()]
        return Program(PROGRAM_NAME, list(map(str, command)), ProgramStage.APPLICATION)

    def is_listening(self) -> bool:
        # nginx writes this file once it has bound its ports.
        state, file = Supervisor(self.home).state(PROGRAM_NAME), self._run_folder / PID_FILE
        return bool(state and file.exists() and file.read_text().strip() == str(state.pid))

    def describe(self) -> list[str]:
        """Returns the lines that `chandlery up` prints about HTTPS."""
        certificate, lines = self.certificate, [f"Plain HTTP is at {self.upstream_url}"]
        if not self.settings.files:
            lines += [
                f"The console's CA certificate is at {self.settings.url}/ca.crt",
                f"  SHA-256 fingerprint: {certificate.ca_fingerprint}",
            ]
        return lines

    def reload(self) -> None:
        """Makes new connections get the current certificate. Requests in flight are finished."""
        self._write_config()
        Supervisor(self.home).signal(PROGRAM_NAME, "HUP")

    @property
    def _run_folder(self) -> Path:
        return self.home.traversable_folder("https/run")

    def _write_config(self) -> Path:
        path = self._run_folder / "nginx.conf"
        write_private(path, self._render_config())
        return path

    def _render_config(self) -> str:
        run, served = self._run_folder, self.certificate.served_file
        listeners = " ".join(
            f"listen {format_address(address, self.settings.port)} ssl;"
            for address in wildcard_addresses()
        )
        folders = " ".join(f'{name}_temp_path "{run / name}";' for name in _TEMPORARY_FOLDERS)
        ca = "404" if self.settings.files else f'200 "{self.certificate.ca_file.read_text()}"'
        # HSTS covers every port of a name, so a console that does not own the name sends none.
        hsts = _HSTS_DIRECTIVE if self.settings.port == _STANDARD_PORT else ""
        return f"""\
daemon off;
{_user_directive()}
working_directory "{run}";
pid "{run / PID_FILE}";
# Lower levels quote the request's path, which may hold the token of an invitation.
error_log stderr crit;
worker_rlimit_nofile 8400;
events {{ worker_connections 4096; }}
http {{
    {folders}
    log_format audit '$time_iso8601 $remote_addr $request_method $status'
                     ' $upstream_http_x_request_id';
    # A poll that found nothing new is not logged.
    map $status $is_logged {{ 204 0; default 1; }}
    access_log /dev/stderr audit if=$is_logged;
    server_tokens off;
    server {{
        {listeners}
        http2 on;
        ssl_certificate "{served}";
        ssl_certificate_key "{served}";
        ssl_protocols TLSv1.2 TLSv1.3;
        ssl_ciphers ECDHE+AESGCM:ECDHE+CHACHA20;
        ssl_session_cache shared:sessions:2m;
        ssl_session_tickets off;
        # A request on a connection that a reload is about to close is still answered.
        keepalive_min_timeout 5s;
        # Plain HTTP on this port.
        error_page 497 =307 {self.settings.url}$request_uri;
        client_max_body_size 8m;
        {hsts}
        location = /ca.crt {{
            default_type application/x-pem-file;
            return {ca};
        }}
        location / {{
            proxy_pass {self.upstream_url};
            proxy_set_header Host $http_host;
            proxy_set_header {https.SECRET_HEADER} "{self.home.secret(https.SECRET_NAME)}";
            proxy_set_header {https.ADDRESS_HEADER} $remote_addr;
            # Without chunks, a download that was cut short would look complete.
            proxy_set_header Via "$server_protocol chandlery";
            proxy_http_version 1.1;
            proxy_read_timeout 15m;
            proxy_buffer_size 16k;
            proxy_buffers 64 16k;
            # Large downloads are streamed, and never copied to the home's disk.
            proxy_max_temp_file_size 0;
        }}
    }}
}}
"""


def _user_directive() -> str:
    """Under root, keeps the workers apart from the engines, whose user could read their memory."""
    engines = engine_account()
    if engines is None:
        return ""
    accounts = {entry.pw_name: entry for entry in pwd.getpwall() if entry.pw_uid != engines.uid}
    entry = accounts.get("daemon") or accounts.get("nobody") or pwd.getpwuid(0)
    return f'user "{entry.pw_name}" "{grp.getgrgid(entry.pw_gid).gr_name}";'

"""What Forgejo reads from its Secret, and where a pod has it.

On the volume, a dump takes `repos` and `data`. What is transient or secret lies beside them.
"""

from chandlery.contract.meta import Json
from chandlery.controller.families.forgejo.settings import SETTINGS
from chandlery.controller.planes.kubernetes import objects
from chandlery.controller.planes.kubernetes.instance_spec import InstanceSpec

PORT, SERVICE_PORT = 3000, 443
DATA_DIR, CONFIG_DIR, TLS_DIR = "/var/lib/gitea", "/config", "/tls"
DATABASE_FILE, TEMP_DIR = f"{DATA_DIR}/db/forgejo.db", f"{DATA_DIR}/temporary"


def secret_name(instance: InstanceSpec) -> str:
    return f"{instance.name}-config"


def build_secret(instance: InstanceSpec) -> Json:
    values = _secret_data(instance) | {"start.mark": config_hash(instance)}
    return objects.build_secret(instance, secret_name(instance), values)


def config_hash(instance: InstanceSpec) -> str:
    """Hashes everything that Forgejo reads only at startup."""
    return objects.fingerprint([_secret_data(instance), instance.tls.certificate])


def _secret_data(instance: InstanceSpec) -> dict[str, str]:
    [admin] = instance.logins
    return {"app.ini": _render_app_ini(instance), "password": admin.password}


def _render_app_ini(instance: InstanceSpec) -> str:
    sections = _fixed_sections(instance.service_host(instance.name_prefix))
    for key, setting in SETTINGS.items():
        sections[setting.section][key] = instance.configuration.settings.get(key, setting.default)
    return "".join(
        (f"\n[{name}]\n" if name else "") + "".join(f"{key} = {values[key]}\n" for key in values)
        for name, values in sections.items()
    )


def _fixed_sections(host: str) -> dict[str, dict[str, object]]:
    return {
        "": {"WORK_PATH": DATA_DIR, "RUN_MODE": "prod"},
        "server": {
            "PROTOCOL": "https",
            "HTTP_PORT": PORT,
            "ROOT_URL": f"https://{host}:{SERVICE_PORT}/",
            "CERT_FILE": f"{TLS_DIR}/tls.crt",
            "KEY_FILE": f"{TLS_DIR}/tls.key",
            "APP_DATA_PATH": f"{DATA_DIR}/data",
            "DISABLE_SSH": "true",
            "LFS_START_SERVER": "true",
            "LFS_JWT_SECRET_URI": f"file:{DATA_DIR}/keys/LFS_JWT_SECRET",
        },
        "database": {
            "DB_TYPE": "sqlite3",
            "PATH": DATABASE_FILE,
            # So that a backup's read holds up no writer.
            "SQLITE_JOURNAL_MODE": "WAL",
            "SQLITE_TIMEOUT": 60000,
        },
        "security": {
            "INSTALL_LOCK": "true",
            # With either, an administrator could run programs on the pod or read its files.
            "DISABLE_GIT_HOOKS": "true",
            "IMPORT_LOCAL_PATHS": "false",
            # It decrypts parts of the database, so this one key goes with a dump.
            "SECRET_KEY_URI": f"file:{DATA_DIR}/data/SECRET_KEY",
            "INTERNAL_TOKEN_URI": f"file:{DATA_DIR}/keys/INTERNAL_TOKEN",
        },
        "oauth2": {"JWT_SECRET_URI": f"file:{DATA_DIR}/keys/JWT_SECRET"},
        "service": {},
        "openid": {"ENABLE_OPENID_SIGNIN": "false", "ENABLE_OPENID_SIGNUP": "false"},
        "webhook": {"ALLOWED_HOST_LIST": "external"},
        "migrations": {"ALLOW_LOCALNETWORKS": "false"},
        "repository": {"ROOT": f"{DATA_DIR}/repos"},
        "repository.local": {"LOCAL_COPY_PATH": f"{TEMP_DIR}/local-repo"},
        "repository.upload": {"TEMP_PATH": f"{TEMP_DIR}/uploads"},
        "packages": {"CHUNKED_UPLOAD_PATH": f"{TEMP_DIR}/package-upload"},
        "queue": {"DATADIR": f"{DATA_DIR}/queues"},
        "indexer": {"ISSUE_INDEXER_TYPE": "db"},
        # A dump could miss a branch that moves into packed-refs while it reads.
        "git.config": {"gc.packRefs": "false"},
        "cron.update_checker": {"ENABLED": "false"},
    }

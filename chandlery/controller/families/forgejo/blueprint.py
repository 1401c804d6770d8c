"""Describes Forgejo to the catalog: its parameters, operations and client snippets."""

from chandlery.contract.kinds.blueprint import (
    Blueprint,
    EndpointBlueprint,
    Impact,
    MutationClass,
    Snippet,
)
from chandlery.contract.kinds.common import Risk
from chandlery.controller.families.forgejo import settings
from chandlery.controller.families.shared import metrics, operations
from chandlery.controller.families.shared.schemas import (
    BACKUP_PATHS,
    BACKUP_POLICY_PROPERTIES,
    object_schema,
)

ADMIN = "admin"
ADMIN_USERNAME = "administrator"
"""Forgejo reserves the name admin."""
WEB = "web"

_RESTART_IMPACT = Impact(
    risk=Risk.MEDIUM,
    interruption="Forgejo is down while it restarts, and browsers are signed out.",
)

_GIT_SNIPPET = """\
git clone --config http.sslCAInfo="$$PWD/$ca_file" \\
  https://$username@$host:$port/OWNER/REPOSITORY.git
"""
_CURL_SNIPPET = """\
curl --cacert $ca_file --user $username https://$host:$port/api/v1/user/repos
"""
_PYTHON_SNIPPET = """\
import os

import requests

answer = requests.get(
    "https://$host:$port/api/v1/user",
    auth=("$username", os.environ["FORGEJO_PASSWORD"]),
    verify="$ca_file",
)
print(answer.json()["login"])
"""

BLUEPRINT = Blueprint(
    family="forgejo",
    title="Forgejo",
    summary="Git repositories, with issues, pull requests and packages.",
    category="Code hosting",
    maturity="Beta",
    position=7,
    adapter_version="1",
    meters=metrics.METERS,
    icon="git-branch",
    name_prefix="git",
    parameters=object_schema(
        settings=settings.SCHEMA, backup=object_schema(**BACKUP_POLICY_PROPERTIES)
    ),
    mutation_classes=dict.fromkeys(("settings", *BACKUP_PATHS), MutationClass.ONLINE_DESIRED),
    settings_path="settings",
    roles=[ADMIN],
    role_descriptions={ADMIN: "Administers the site, and creates other accounts"},
    metrics=[
        metrics.storage("Expand storage, or remove repositories and packages."),
        *metrics.PROCESS_METRICS,
    ],
    endpoints=[
        EndpointBlueprint(name=WEB, description="The web pages, the API and Git, over HTTPS.")
    ],
    operations=[
        operations.backup("Copies the database, dumps the files, and checks every repository."),
        operations.resize(_RESTART_IMPACT),
        operations.EXPAND_STORAGE,
        operations.update_parameters(
            settings.SCHEMA,
            "Sets Forgejo's own settings.",
            _RESTART_IMPACT.interruption,
            _RESTART_IMPACT,
        ),
        operations.rotate_credentials().model_copy(update={"impact": _RESTART_IMPACT}),
        operations.minor_upgrade(
            "Moves to a newer release of the same major version.", _RESTART_IMPACT
        ),
        operations.restore_to_new(),
        operations.HIBERNATE,
        operations.RESUME,
    ],
    snippets=[
        Snippet(title="git", template=_GIT_SNIPPET),
        Snippet(title="curl", template=_CURL_SNIPPET),
        Snippet(title="Python", template=_PYTHON_SNIPPET),
    ],
)

"""Where Chandlery's packages and its data folders are, in a checkout or an installation."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
IMPORT_ROOT = _PACKAGE.parent
"""The folder that holds the packages: the checkout, or site-packages."""

# A wheel carries these folders inside the package, and a checkout beside it.
_DATA = _PACKAGE if (_PACKAGE / "deploy").is_dir() else IMPORT_ROOT
DEPLOY_DIR = _DATA / "deploy"
STATIC_DIR = _DATA / "static"
TEMPLATES_DIR = _DATA / "templates"

SHIPPED_CATALOG_DIR = DEPLOY_DIR / "catalog"
# The folders under its clusters/.
EMBEDDED_CLUSTER, EXAMPLE_CLUSTER, PRODUCTION_CLUSTER = "embedded", "example", "production"

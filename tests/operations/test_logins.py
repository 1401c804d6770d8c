"""Users, policies and break-glass, each checked by logging in."""

import psycopg
import pytest

from tests.helpers import manifests, postgres
from tests.helpers.kubectl import merge_patch_args, object_args
from tests.helpers.postgres import as_login, attempt, psql
from tests.helpers.waiting import eventually

WRITE = "INSERT INTO kept VALUES ('added')"


def login_of(database, user):
    database.tenant.until_reason(user, "Ready", "CredentialDelivered")
    return database.tenant.secret(user["metadata"]["name"])


def pending_rotation(database, policy):
    stored = database.tenant.until_reason(policy, "Ready", "RotationPending")
    return database.tenant.named("serviceoperation", stored["status"]["activeOperation"]["name"])


def assert_no_password_leaked(lab, admin, stack):
    name = f"{lab.name}-{lab.service['metadata']['uid']}"
    secret = admin.secret(name, lab.status["instanceNamespace"])
    passwords = [value for key, value in secret.items() if key.endswith("-password")]
    files = [*(stack.home / "logs").iterdir(), *(stack.home / "console").glob("console.sqlite3*")]
    everywhere = [
        *(path.read_text(errors="replace") for path in files if path.exists()),
        admin(
            "get",
            "msvc,serviceoperations,serviceusers,servicecredentialpolicies,events",
            "-A",
            "-oyaml",
        ),
        *(str(process.info) for process in stack.processes()),
    ]
    assert [
        password for password in passwords if any(password in text for text in everywhere)
    ] == []
    return passwords


@pytest.fixture(scope="module", autouse=True)
def _no_test_leaks_a_password(lab, admin, stack):
    yield
    assert_no_password_leaked(lab, admin, stack)


def test_no_password_reaches_a_log_an_object_the_mirror_or_a_command_line(lab, admin, stack):
    for username in ("ann", "bob"):
        login_of(lab, lab.tenant.create(manifests.user(lab.service, username)))
    assert len(assert_no_password_leaked(lab, admin, stack)) > 5


def test_a_user_has_the_grants_it_asks_for_and_no_more(lab):
    lab.sql("REVOKE CONNECT ON DATABASE app FROM PUBLIC")
    user = lab.tenant.create(manifests.user(lab.service, "select"))
    login = login_of(lab, user)
    lab.sql("CREATE SCHEMA later; CREATE TABLE later.notes (id serial)")
    assert psql(login, "SELECT user, max(word) FROM kept") == "select|before"
    assert "permission denied" in attempt(login, WRITE).stderr

    lab.tenant.patch(user, {"spec": {"access": "ReadWrite"}})
    lab.tenant.until(user, lambda stored: stored["status"]["access"] == "ReadWrite")
    assert psql(login, "INSERT INTO later.notes DEFAULT VALUES RETURNING id") == "1"
    for statement in (
        "DROP TABLE kept",
        "CREATE TABLE mine ()",
        "UPDATE pg_authid SET rolsuper = true",
        "SELECT pg_read_file('/etc/hostname')",
        "CREATE ROLE friend LOGIN",
    ):
        assert any(
            message in attempt(login, statement).stderr for message in ("denied", "be owner")
        )

    lab.tenant.patch(user, {"spec": {"access": "ReadOnly"}})
    eventually(lambda: "permission denied" in attempt(login, WRITE).stderr)
    lab.sql("GRANT CONNECT ON DATABASE app TO PUBLIC")


def test_removing_a_user_ends_its_sessions_and_secrets_and_keeps_what_it_owned(lab):
    tenant, user = lab.tenant, lab.tenant.create(manifests.user(lab.service, "loader", "ReadWrite"))
    login = login_of(lab, user)
    second = tenant.create(manifests.binding(lab.service, "sql-user:loader", "loader-too"))
    assert tenant.secret(second["metadata"]["name"])["password"] == login["password"]
    lab.sql("GRANT CREATE ON SCHEMA public TO loader")
    psql(login, "CREATE TABLE loaded AS SELECT 7")
    with postgres.session(login) as session:
        tenant("delete", *object_args(user), "--timeout=90s")
        with pytest.raises(psycopg.OperationalError):
            session.execute("SELECT 1")
    assert "authentication failed" in attempt(login, "SELECT 1").stderr
    assert lab.sql("TABLE loaded; SELECT count(*) FROM pg_roles WHERE rolname = 'loader'") == "7\n0"
    for resource in (user, second):
        eventually(
            lambda resource=resource: tenant.named("secret", resource["metadata"]["name"]) is None
        )


@pytest.mark.parametrize(
    ("username", "reason"),
    [
        ('x"; DROP TABLE kept; --', "ParameterSchemaRejected"),
        ("postgres", "ParameterSchemaRejected"),
        ("pg_monitor", "ParameterSchemaRejected"),
        ("app", "NameTaken"),
        ("handmade", "NameTaken"),
    ],
)
def test_a_user_cannot_take_another_login_or_run_a_statement(lab, username, reason):
    lab.sql("DROP ROLE IF EXISTS handmade; CREATE ROLE handmade LOGIN PASSWORD 'mine'")
    user = lab.tenant.create(manifests.user(lab.service, username))
    lab.tenant.until_reason(user, "Ready", reason)
    lab.tenant("delete", *object_args(user), "--timeout=90s")
    assert psql(as_login(lab.login, "handmade", "mine"), "SELECT user") == "handmade"
    assert lab.is_intact()


def test_a_policy_waits_for_approval_and_rotates_once_however_long_it_was_due(lab, admin, viewer):
    tenant, reader = lab.tenant, lab.tenant.create(manifests.binding(lab.service, "readonly"))
    old = tenant.secret(reader["metadata"]["name"])
    policy = tenant.create(manifests.policy(lab.service, role="readonly"))
    tenant.until_reason(policy, "Ready", "Scheduled")
    rival = tenant.create(manifests.policy(lab.service, role="readonly"))
    tenant.until_reason(rival, "Ready", "CredentialPolicyConflict")
    assert "cannot patch" in viewer.refused(
        "patch", *object_args(policy), *merge_patch_args({"spec": {"paused": True}})
    )

    long_ago = merge_patch_args({"status": {"lastAttemptAt": "2020-01-01T00:00:00Z"}})
    admin("patch", *object_args(policy), "--subresource=status", *long_ago)
    operation = pending_rotation(lab, policy)
    assert operation["status"]["phase"] == "AwaitingApproval"
    assert psql(old, "SELECT 1") == "1"
    tenant.patch(policy, {"spec": {"paused": True}})
    assert lab.finish(operation)["phase"] == "Succeeded"
    status = tenant.until_reason(policy, "Ready", "Paused")["status"]
    assert (status["sequence"], status["lastRotationAt"]) == (1, status["lastAttemptAt"])
    assert "authentication failed" in attempt(old, "SELECT 1").stderr
    assert psql(tenant.secret(reader["metadata"]["name"]), "SELECT user") == "readonly"


def test_a_policy_takes_over_an_existing_user_and_leaves_the_login_when_it_goes(lab):
    tenant, name = lab.tenant, 'Odd "name"@'
    lab.sql("""CREATE ROLE "Odd ""name""@" LOGIN PASSWORD 'typed'""")
    policy = tenant.create(
        manifests.policy(lab.service, existingUser={"username": name, "database": "app"})
    )
    operation = pending_rotation(lab, policy)
    binding = tenant.create(manifests.binding(lab.service, operation["spec"]["parameters"]["role"]))
    tenant.until_reason(binding, "Ready", "CredentialPending")
    assert lab.finish(operation)["phase"] == "Succeeded"
    login = tenant.secret(binding["metadata"]["name"])
    assert psql(login, "SELECT user") == name
    tenant.until_reason(policy, "Ready", "Rotated")

    tenant("delete", *object_args(policy))
    eventually(lambda: tenant.named("secret", binding["metadata"]["name"]) is None)
    assert psql(login, "SELECT user") == name
    assert (
        lab.request("RotateCredentials", **operation["spec"]["parameters"])["reason"]
        == "PlanNotEntitled"
    )


def test_a_policy_leaves_a_login_alone_that_is_not_the_tenants_to_rotate(lab):
    def policy(username):
        user = {"username": username, "database": "app"}
        return lab.tenant.create(manifests.policy(lab.service, existingUser=user))

    for username in ("postgres", "replicator", "app"):
        lab.tenant.until_reason(policy(username), "Ready", "InvalidCredentialTarget")
    lab.sql("CREATE ROLE maker LOGIN CREATEROLE PASSWORD 'mine'")
    powerful = policy("maker")
    assert "may create roles" in lab.finish(pending_rotation(lab, powerful))["message"]
    lab.tenant.until_reason(powerful, "Ready", "InitializationRetryPending")
    lab.tenant("delete", *object_args(powerful))
    assert psql(as_login(lab.login, "maker", "mine"), "SELECT user") == "maker"


def test_break_glass_gives_a_new_password_each_time_and_takes_it_all_back(lab, console):
    def switch(on):
        lab.declare(breakGlass={"enableSuperuserAccess": on})
        state = "Enabled" if on else "Disabled"
        lab.tenant.until(
            lab.service, lambda s: s["status"]["engineDetails"]["breakGlass.state"] == state
        )
        return lab.tenant.secret(f"{lab.name}-superuser") if on else None

    first = switch(True)
    login = as_login(lab.login, **first)
    console.catch_up()
    revealed = console.client("tenant").post(lab.page("access/superuser/"))
    assert first["password"] in revealed.text
    assert "no-store" in revealed["Cache-Control"]
    with postgres.session(login) as session:
        assert session.execute("SHOW is_superuser").fetchone() == ("on",)
        switch(False)
        with pytest.raises(psycopg.OperationalError):
            session.execute("SELECT 1")
    assert lab.tenant.named("secret", f"{lab.name}-superuser") is None
    assert psql(as_login(lab.login, **switch(True)), "SHOW is_superuser") == "on"
    assert "authentication failed" in attempt(login, "SELECT 1").stderr
    switch(False)


@pytest.mark.long
def test_after_a_restore_in_place_logins_are_todays(lab):
    tenant = lab.tenant
    gone = tenant.create(manifests.user(lab.service, "gone"))
    lab.sql("CREATE ROLE own LOGIN PASSWORD 'mine'")
    meanwhile = tenant.create(manifests.user(lab.service, "meanwhile"))
    former = [login_of(lab, user) for user in (gone, meanwhile)]
    backup = lab.run("Backup")["result"]["backupName"]
    tenant("delete", *object_args(gone), "--timeout=90s")
    later = login_of(lab, tenant.create(manifests.user(lab.service, "later")))
    engine = lab.status["engineDetails"]["engineUID"]
    point = {"backupID": backup, "engineUID": engine, "acknowledgeDataLoss": True}
    restore = tenant.create(manifests.operation(lab.service, "RestoreInPlace", parameters=point))
    lab.provider.annotate(restore, {manifests.APPROVED: "true"})
    tenant.until(restore, lambda stored: stored.get("status", {}).get("checkpoints"))
    tenant("delete", *object_args(meanwhile), "--timeout=180s")
    assert lab.finish(restore)["phase"] == "Succeeded"
    assert eventually(lambda: psql(later, "SELECT max(word) FROM kept")) == "before"
    assert psql(as_login(lab.login, "own", "mine"), "SELECT user") == "own"
    assert all("authentication failed" in attempt(login, "SELECT 1").stderr for login in former)

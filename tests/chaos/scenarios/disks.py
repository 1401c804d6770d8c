"""A disk fills up. That must be announced, stop no more than it has to, and end by itself."""

import re
from email import message_from_string, policy

import urllib3

from chandlery.contract.kinds import ServiceDataPlane
from chandlery.contract.names import Annotation
from chandlery.stack.up_process import RESTART_SIGNAL
from tests.chaos.scenarios.restarts import undisturbed
from tests.chaos.scenarios.storage import await_access
from tests.chaos.small_disks import OnSmallDisk
from tests.chaos.tiers import TIERS
from tests.chaos.waiting import require, wait_for
from tests.helpers import manifests
from tests.helpers.https import Visitor
from tests.storage.tenants import TENANTS, WRITABLE, running

_MAIL_SEPARATOR = f"\n{'-' * 79}\n"


def _await_mail(env, subject):
    """Returns the texts of the mails with this subject, once there is one."""

    def read():
        texts = (text for log in env.stack.mail() for text in log.split(_MAIL_SEPARATOR))
        mails = (message_from_string(text, policy=policy.default) for text in texts)
        return [m.get_body("plain").get_content() for m in mails if m["Subject"] == subject]

    return wait_for(f"the mail “{subject}”", read)


def _await_level(env, name, *levels):
    def probe():
        disks = env.admin.get(ServiceDataPlane.API, "local")["status"]["disks"]
        return any(disk["folders"][0] == name and disk["level"] in levels for disk in disks)

    wait_for(f"the disk of {name} to be {' or '.join(levels)}", probe)


def _require_alarm(env, name):
    """Requires that everything a provider may look at says that the disk has no room."""
    _await_level(env, name, "NearlyFull", "Full")
    alarm = re.compile(f"The disk of {re.escape(str(env.disk.path))} is (nearly )?full")
    provider = Visitor(env.stack.url).sign_in(env.stack.accounts["provider"])
    for path in ("/status/", "/fleet/"):
        wait_for(f"{path} to show it", lambda path=path: alarm.search(provider.get(path)))
    require(alarm.search(" ".join(env.stack.run("doctor").stdout.split())), "The doctor misses it.")
    address = re.findall(r"Metrics are at (\S+)", env.stack.output)[-1]
    metrics = urllib3.request("GET", address, timeout=30).data.decode()
    require(re.search(f'disk_level{{disk="{name}"}} [23]', metrics), "The metrics miss it.")


def _submit_waiting_service(env):
    service = env.create(TIERS["Dev"].manifest())
    wait_for(
        "a new service to wait for room",
        lambda: manifests.condition(env.find(service), "Placed").get("reason") == "DiskFull",
    )
    return service


def _await_recovery(env, name, waiting):
    _await_level(env, name, "Ok")
    _await_mail(env, "Recovered: Disk space on the data plane local")
    env.await_phase(waiting, "Ready")
    env.destroy(waiting)


def tenant_fills(name):
    def scenario(env, verifier):
        neighbour, filler = env.create_service("Dev"), env.create_service("Dev")
        tenant, login = TENANTS["postgresql"], env.login(filler.binding)
        tenant.prepare(login)

        def write(run):
            run(WRITABLE)
            run(tenant.insert)

        # WAL that has been archived gives room back, which can end the first locks.
        def stays_locked():
            since, rows = await_access(env, filler, "Locked")["since"], len(neighbour.client.rows)
            wait_for("the neighbour's rows", lambda: len(neighbour.client.rows) > rows + 600)
            return env.status(filler.service).get("storageBlock", {}).get("since") == since

        writing = running(lambda: tenant.client.session(login), write, repeat=True)
        with undisturbed(env, [neighbour]), writing:
            wait_for("the lock to last", stays_locked)
        texts = _await_mail(env, f"Logins are blocked: acme-shop/{filler.name}")
        require("was filling the server's disk" in texts[0], f"The mail says: {texts[0]}")
        _await_level(env, name, "Low", "NearlyFull")
        env.disk.resize(2000)
        _await_mail(env, "Recovered: Disk space on the data plane local")
        _await_mail(env, f"Writes are allowed again: acme-shop/{filler.name}")

    return scenario


def other_program_fills(name, *tiers):
    def scenario(env, verifier):
        subjects = env.shared_services(*(t for t in tiers if not TIERS[t].missing_programs))
        postgresql = subjects[0]
        with env.disk.filled() as satisfied:
            _require_alarm(env, name)
            waiting = _submit_waiting_service(env)
            env.await_phase(postgresql.service, "Failed")
            texts = _await_mail(env, f"Service failed: acme-shop/{postgresql.name}")
            require("has no space left on its disk" in texts[0], f"The mail says: {texts[0]}")
            _await_mail(env, "Critical: Disk space on the data plane local")
            env.kill_program("controller")
            satisfied.set()
            result = env.stack.run("restart")
            require(result.returncode == 0, f"The restart failed: {result.stderr}")
            _require_alarm(env, name)
            for subject in subjects:
                blocked = "storageBlock" in env.status(subject.service)
                require(not blocked, f"{subject.name} is blocked, though it did not fill the disk.")
        _await_recovery(env, name, waiting)

    return scenario


def restart_without_room(env, verifier):
    """The other program takes the reserve as it is released, so that the start fails."""
    env.shared_services("Dev")
    with env.disk.filled():
        for file in (env.stack.home / "reserve").iterdir():
            file.unlink(missing_ok=True)
        env.stack.process.send_signal(RESTART_SIGNAL)
        # The output is on another disk.
        wait_for("`up` to wait", lambda: "starts again once it has some" in env.stack.output)
    wait_for("`up` to start again", lambda: env.stack.output.count("Chandlery is ready") > 1)


def backup_without_room(env, verifier):
    """A backup and a drill must fail on a nearly full disk, and the backup must be made up for."""
    [subject] = env.shared_services("Dev")
    env.run(subject, "Backup")
    with env.disk.filled(left_mib=100):
        status = env.finish(env.request(subject, "Backup"))
        require("disk is nearly full" in status["message"], f"It says: {status['message']}")
        env.await_phase(subject.service, "Degraded")
        env.annotate(env.tenant, subject.service, Annotation.DRILL)

        def drill_failed():
            proven = manifests.condition(env.find(subject.service), "RestoreProven")
            return "disk is nearly full" in proven.get("message", "")

        wait_for("the drill to fail", drill_failed)
        env.await_writes(subject)
    env.await_phase(subject.service, "Ready")


SCENARIOS = {
    "home-nearly-full": OnSmallDisk(backup_without_room, "."),
    "home-full-restart": OnSmallDisk(restart_without_room, "."),
    "tenant-fills-home": OnSmallDisk(tenant_fills("home"), "."),
    "tenant-fills-engines": OnSmallDisk(tenant_fills("engines"), "engines"),
    "home-full": OnSmallDisk(other_program_fills("home", "Dev", "valkey"), "."),
    "engines-full": OnSmallDisk(
        other_program_fills("engines", "Dev", "valkey", "mysql", "mariadb", "clickhouse"),
        "engines",
        1400,
    ),
}

from chandlery.adapters.kube.builtin import STATEFUL_SET, VOLUME_CLAIM
from chandlery.contract.kinds.service_status import Address, Credential, Endpoint, Member
from chandlery.contract.meta import Json
from chandlery.controller.families.forgejo.blueprint import ADMIN, ADMIN_USERNAME, BLUEPRINT, WEB
from chandlery.controller.families.forgejo.kubernetes import files, jobs, server
from chandlery.controller.planes.credentials import delivered
from chandlery.controller.planes.interface import Engine
from chandlery.controller.planes.kubernetes import objects, stateful
from chandlery.controller.planes.kubernetes.live import Live, holds, name_of
from chandlery.controller.planes.kubernetes.site import Site
from chandlery.controller.planes.kubernetes.workload import Sight, Taken, Workload


class Forgejo(Workload):
    blueprint = BLUEPRINT
    version_series = ("11", "12", "13")
    kinds = (VOLUME_CLAIM, STATEFUL_SET)
    roles = {ADMIN: None}
    ports = (files.PORT,)
    main_container = server.CONTAINER
    backup_format = "forgejo-dump"
    max_members = (1, "replicas")

    def build_manifests(self, site: Site) -> list[Json]:
        kept = [files.secret(site), *([] if site.is_drill else stateful.claims(site))]
        if not site.is_serving:
            return [*kept, jobs.loading(site)]
        return [
            *kept,
            stateful.headless_service(site, {files.PORT: files.PORT}),
            objects.service(
                site, site.name_prefix, site.selector, {files.SERVICE_PORT: files.PORT}
            ),
            server.stateful_set(site),
        ]

    def observe(self, site: Site, live: Live) -> Sight:
        if not site.is_serving:
            return stateful.of_loading(site, live)
        pods, stopped = live.pods(site.selector), server.stopped(site)
        ready = [each for each in pods if holds(each, "Ready")]
        # It sets the password before it listens, so a ready pod with this mark has it.
        current = any(server.is_current(site, each) for each in ready)
        missing = stateful.missing(
            site, live, self.main_container, server.image(site), stopped=stopped
        )
        return Sight(
            members=[_member(each) for each in pods],
            serving=bool(ready),
            pending_message=missing
            or ("" if stopped or current else "Forgejo has yet to restart."),
            logins_applied=not missing if stopped else current,
            endpoints={
                WEB: Address(host=site.service_host(site.name_prefix), port=files.SERVICE_PORT)
            },
        )

    def build_backup_manifests(self, site: Site, name: str) -> list[Json]:
        return [jobs.backup(site, name)]

    def poll_backup(self, site: Site, name: str, live: Live) -> Taken | None:
        return stateful.taken(site, name, live)

    def username(self, engine: Engine, role: str) -> str | None:
        return ADMIN_USERNAME

    def connection_values(
        self, engine: Engine, credential: Credential, endpoint: Endpoint
    ) -> dict[str, str]:
        keys = delivered(engine, credential, endpoint.addresses[0], "https")
        url = f"https://{keys['host']}:{keys['port']}"
        return keys | {"url": url, "apiUrl": f"{url}/api/v1"}


def _member(pod: Json) -> Member:
    ready = holds(pod, "Ready")
    state = "serving" if ready else "starting"
    return Member(name=name_of(pod), role="primary", ready=ready, state=state)

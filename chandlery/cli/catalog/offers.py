"""Describes what tenants could no longer create once a catalog is applied."""

from collections import defaultdict
from collections.abc import Iterator

from chandlery.cli.catalog.offering import build_catalog_snapshot
from chandlery.contract.kinds import ManagedServicePlan
from chandlery.contract.meta import Json
from chandlery.contract.rules.placement import CatalogSnapshot, plan_problem
from chandlery.contract.rules.planes import plan_incompatibilities


def describe_withdrawn_offers(
    live: list[Json], applied: list[Json], *, done: bool
) -> Iterator[str]:
    """Compares the cluster's objects with those that a dry run of `apply` returned."""
    before, after = _build_catalog(live), _build_catalog([*live, *applied])
    no_longer = "is no longer" if done else "would no longer be"
    still_offered = _offered_plans_by_family(after)
    for family, (title, plans) in _offered_plans_by_family(before).items():
        lost: dict[str, list[str]] = defaultdict(list)
        for name in plans:
            if cause := _unavailable_reason(after.plans[name], after):
                lost[cause].append(name)
        if sum(map(len, lost.values())) == len(plans) and family not in still_offered:
            yield f"{title} {no_longer} offered."
        elif lost:
            yield f"{title} {no_longer} offered on some plans."
        yield from (f"    {', '.join(names)}: {cause}" for cause, names in lost.items())
    earlier = {plane.name: plane.spec.allowed_projects for plane in before.planes}
    for plane in after.planes:
        was, now = earlier.get(plane.name), plane.spec.allowed_projects
        if was is not None and now and (not was or set(was) - set(now)):
            projects = ", ".join(now)
            yield f"The data plane {plane.name} {no_longer} open to any project but {projects}."


def _offered_plans_by_family(catalog: CatalogSnapshot) -> dict[str, tuple[str, list[str]]]:
    """Returns each family's title, and its plans that take new services."""
    families: dict[str, tuple[str, list[str]]] = {}
    for name, plan in sorted(catalog.plans.items()):
        blueprint = catalog.blueprint(plan.spec.class_ref.name)
        if blueprint and not _unavailable_reason(plan, catalog):
            families.setdefault(blueprint.family, (blueprint.title, []))[1].append(name)
    return families


def _unavailable_reason(plan: ManagedServicePlan, catalog: CatalogSnapshot) -> str:
    if not plan.published:
        return "The plan is not published in the console."
    if problem := plan_problem(plan.spec, catalog):
        return problem.message
    blueprint = catalog.blueprint(plan.spec.class_ref.name)
    assert blueprint is not None
    compatible = (
        plane
        for plane in catalog.planes
        if not any(plan_incompatibilities(plane, plan.spec, blueprint.family))
    )
    if not any(plane.spec.lifecycle == "Active" for plane in compatible):
        return "No data plane that can run it is Active."
    return ""


def _build_catalog(objects: list[Json]) -> CatalogSnapshot:
    catalog = build_catalog_snapshot(
        lambda api: (manifest for manifest in objects if manifest["kind"] == api.kind)
    )
    for plane in catalog.planes:
        # A dry run keeps the old status, from which the controller would drop these families.
        status, families = plane.status, plane.spec.families
        status.bundles = [bundle for bundle in status.bundles if bundle.family in families]
    return catalog

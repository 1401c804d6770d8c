from chandlery.core.accounts.models import Organization
from tests.helpers import catalog, manifests

URL = "/p/acme-shop/catalog/"
PRICING = {"currency": "EUR", "rates": {"cpu-hours": "0.02", "storage-gib-hours": "0.0001"}}


def variant(name, **spec):
    return catalog.stored(catalog.plan_manifest("postgresql-development", name, **spec))


def test_published_plans_show_and_a_broken_one_hurts_no_other(pages):
    unannotated = variant("unannotated")
    del unannotated["metadata"]["annotations"]
    pages.put(
        unannotated,
        variant("retired", disabled=True),
        variant("typo", capacity={"cpu": "one"}),
        variant("no-schedule", backup={"schedule": "nightly"}),
        variant("no-class", classRef={"name": "absent"}),
        variant("vaulted", requiredCapabilities=["openBaoDelivery"]),
        variant("analytics"),
    )
    response = pages.client("tenant").get(URL)
    family = response.context["family"]
    assert [offer.title for offer in family.offers] == [
        "Dev",
        "Production",
        "HA",
        "analytics",
        "retired",
        "vaulted",
    ]
    assert family.invalid_plans == ["no-schedule", "typo"]
    assert "This plan takes no new services." in response.text
    assert "lacks the capability openBaoDelivery" in response.text
    assert response.text.count('aria-label="Choose ') == 1
    staff = pages.client("support").get("/plans/").text
    assert [
        staff.count(f"{state}</span>")
        for state in ("Published", "Hidden", "Disabled", "Unusable", "Not offered")
    ] == [9, 1, 1, 4, 3]
    assert "spec.capacity.cpu: “one” is not a quantity" in staff


def test_search_finds_engines_by_their_plans_too(pages):
    pages.put(variant("analytics"))
    counts = {
        query: len(pages.client("tenant").get(URL, {"q": query}).context["families"])
        for query in (" RELATIONAL ", "analytics postgres", "kafka")
    }
    assert list(counts.values()) == [3, 1, 0]


def test_a_full_plan_says_why_and_counts_retained_engines(pages):
    pages.put(*(catalog.to_manifest(catalog.running_service(f"db-{n}")) for n in range(4)))
    assert "Choose Production" in pages.client("tenant").get(URL).text
    pages.put(
        catalog.stored(catalog.plan_manifest(), retainedEngines={"acme-shop": 1, "globex-web": 9})
    )
    text = pages.client("tenant").get(URL).text
    assert "has used all 5 of its services" in text
    assert "Choose Production" not in text
    assert "Choose Dev" in text


def test_a_paused_plane_is_the_reason_on_every_card(pages):
    pages.put(catalog.plane_manifest(spec={"lifecycle": "Paused"}))
    assert pages.client("tenant").get(URL).text.count("is paused, and takes no new services") == 3


def test_a_plane_that_is_for_other_projects_offers_nothing_here(pages):
    pages.put(catalog.plane_manifest(spec={"allowedProjects": ["globex-web"]}))
    assert "Nothing is published yet" in pages.client("tenant").get(URL).text
    assert "Choose Dev" in pages.client("outsider").get("/p/globex-web/catalog/").text


def test_cards_and_summaries_estimate_a_month_only_where_priced(pages):
    client = pages.client("tenant")
    assert "A month" not in client.get(URL).text
    pages.put(catalog.stored(catalog.plan_manifest(pricing=PRICING)))
    # 3 members * (1 vCPU * 0.02 + 20 GiB * 0.0001) * 730 hours
    assert "48.18 EUR" in client.get(URL).text
    summary = client.get(
        "/p/acme-shop/create/", {"plan": "postgresql-production", "instances": 2, "cpu": 4}
    )
    assert "About 119.72 EUR" in summary.text


def test_a_budget_warns_and_does_not_block(pages):
    Organization.objects.filter(slug="acme").update(cpu_budget_millicores=5000)
    pages.put(
        catalog.to_manifest(catalog.running_service()),
        catalog.to_manifest(catalog.running_service(namespace="globex-web")),
    )
    client = pages.client("tenant")
    response = client.get("/p/acme-shop/create/", {"plan": "postgresql-production"})
    assert "This takes Acme to 6 vCPU, over its budget of 5 vCPU." in response.text
    assert response.context["form"].errors == {}
    assert "3 vCPU of 5 vCPU" in client.get("/p/acme-shop/usage/").text


def test_a_sharded_family_needs_no_change_to_the_form(pages):
    [service_class] = [
        manifest
        for manifest in catalog.shipped_manifests("ManagedServiceClass")
        if manifest["spec"]["family"] == "postgresql"
    ]
    topology = dict.fromkeys(("minInstances", "defaultInstances", "maxInstances")) | {
        "maxShards": 4,
        "maxReplicasPerShard": 2,
    }
    pages.put(
        catalog.merged(service_class, {"status": {"blueprint": {"sharded": True}}}),
        variant("wide", topology=topology),
    )
    form = (
        pages.client("tenant")
        .get("/p/acme-shop/create/", {"step": 2, "shards": 3, "replicas_per_shard": 2})
        .context["form"]
    )
    assert (form.errors, form.new_service.spec.topology.to_json()) == (
        {},
        {"shards": 3, "replicasPerShard": 2},
    )
    assert form.configuration.instances == 6


def test_the_form_offers_the_plans_endpoints_for_a_bucket_of_ones_own(pages):
    endpoint = "https://s3.example.com"
    pages.put(
        variant("own-store", backup={"allowedCustomEndpoints": [endpoint]}),
        catalog.plane_manifest(status={"capabilities": ["customObjectStore"]}),
    )
    client = pages.client("tenant")

    def open_form(plan="own-store", **typed):
        return client.get("/p/acme-shop/create/", {"plan": plan, "step": 3, **typed})

    assert "store_endpoint" not in open_form("postgresql-production").context["form"].fields
    assert f"My own, at {endpoint}" in open_form().text
    assert "backup" not in open_form().context["form"].new_service.spec.parameters
    typed = {"store_endpoint": endpoint, "store_bucket": "shop", "store_secret": "keys"}
    form = open_form(**typed).context["form"]
    store = {"endpoint": endpoint, "bucket": "shop", "secretName": "keys"}
    assert (form.errors, form.new_service.spec.parameters["backup"]) == ({}, {"store": store})
    for name, value in (("store_endpoint", "https://other.example.com"), ("store_bucket", "")):
        assert list(open_form(**typed | {name: value}).context["form"].errors) == [name]


def test_fix_and_recreate_opens_at_the_fault_with_the_rest_filled_in(pages):
    parameters = {"database": "shop", "memory": "3Gi", "backup": {"retentionDays": 9}}
    refused = manifests.service("orders", storage={"size": "900Gi"}, parameters=parameters)
    ready = {"type": "Ready", "status": "False", "reason": "ParameterSchemaRejected"}
    pages.put(catalog.stored(refused, phase="Rejected", conditions=[ready]))
    client = pages.client("tenant")
    response = client.get(
        "/p/acme-shop/create/?" + client.get("/p/acme-shop/services/orders/").context["prefill"]
    )
    form = response.context["form"]
    assert (response.context["step"], list(form.errors)) == (2, ["storage"])
    assert [
        form[name].value()
        for name in ("name", "storage", "memory", "param_database", "backup_days")
    ] == ["orders", "900", "3", "shop", "9"]


def test_a_service_refused_for_an_absurd_size_still_has_its_page_and_its_form(pages):
    pages.put(
        catalog.stored(
            manifests.service("orders", storage={"size": "9e99"}, parameters={"instances": 10**40})
        )
    )
    client = pages.client("tenant")
    prefill = client.get("/p/acme-shop/services/orders/").context["prefill"]
    assert set(client.get(f"/p/acme-shop/create/?{prefill}").context["form"].errors) == {
        "storage",
        "instances",
    }

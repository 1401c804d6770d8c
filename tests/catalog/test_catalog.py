from tests.support import catalog

URL = "/p/acme-shop/catalog/"


def variant(name, annotations=None, **spec):
    manifest = catalog.plan("postgresql-development").manifest()
    published = manifest["metadata"]["annotations"] if annotations is None else annotations
    return catalog.stored(
        manifest
        | {"metadata": {"name": name, "annotations": published}, "spec": manifest["spec"] | spec}
    )


def cards(pages):
    [family] = pages.client("tenant").get(URL).context["families"]
    return {offer.title: offer for offer in family.offers}


def test_only_usable_published_plans_show_and_a_broken_one_hurts_no_other(pages):
    pages.put(
        variant("unannotated", {}),
        variant("retired", disabled=True),
        variant("typo", capacity={"cpu": "one", "memory": "1Gi", "storage": "1Gi"}),
        variant("no-schedule", backup={"enabled": True, "schedule": "nightly"}),
        variant("no-class", classRef={"name": "absent"}),
        variant("analytics"),
    )
    assert list(cards(pages)) == ["Dev", "Production", "HA", "analytics"]


def test_a_full_plan_says_why_it_cannot_be_chosen(pages):
    pages.put(*(catalog.whole(catalog.running(f"db-{n}")) for n in range(5)))
    text = pages.client("tenant").get(URL).text
    assert "has used all 5 of its services" in text
    assert "Choose Production" not in text
    assert "Choose Dev" in text

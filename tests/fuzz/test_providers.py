"""What comes from a provider's side: authorities, a rendered catalog, and Prometheus."""

import json
import math

from hypothesis import example
from hypothesis import strategies as st

from chandlery.adapters import pki
from chandlery.adapters.kustomize import render_catalog
from chandlery.adapters.package_data import EMBEDDED_CLUSTER, SHIPPED_CATALOG_DIR
from chandlery.adapters.prometheus import parse_series
from chandlery.cli.catalog import validate
from chandlery.cli.catalog.source_map import SourceMap
from chandlery.contract.errors import ChandleryError, RefusedError
from chandlery.core.resources.certificates import normalize_ca_bundle
from tests.fuzz.inputs import altered, fuzz, spoilt, value_of

AUTHORITY = pki.create_ca("Brokers").certificate
SERIES = {"metric": {"pod": "a"}, "value": [1.5, "+Inf"], "values": [[1, "2.5"], [2, "NaN"]]}
ANSWER = {"status": "success", "data": {"result": [SERIES]}}


@fuzz(spoilt(AUTHORITY, AUTHORITY * 2, words=["-----BEGIN ", "A", "=", "\ud800"]))
def test_a_bundle_of_authorities_is_stored_as_it_would_be_read_again(typed):
    if bundle := value_of(RefusedError, normalize_ca_bundle, typed):
        assert normalize_ca_bundle(bundle) == bundle


@fuzz(altered(ANSWER, keys=["error"]))
@example([])
def test_an_answer_of_prometheus(answer):
    found = value_of(ChandleryError, parse_series, json.dumps(answer).encode(), "there")
    assert all(type(value) is float for each in found or () for _, value in each.values)


def test_prometheus_spells_its_numbers_as_text():
    [series] = parse_series(json.dumps(ANSWER).encode(), "there")
    assert (series.value[1], series.values[0]) == (math.inf, (1, 2.5))
    assert math.isnan(series.values[1][1])


def test_a_rendered_catalog_is_judged_and_each_finding_has_its_place():
    sources, sound = (
        SourceMap(SHIPPED_CATALOG_DIR, EMBEDDED_CLUSTER),
        render_catalog(SHIPPED_CATALOG_DIR, EMBEDDED_CLUSTER),
    )

    @fuzz(st.data(), st.sampled_from(range(len(sound))))
    def judge(data, index):
        spoilt_one = sound[index] | {"spec": data.draw(altered(sound[index].get("spec", {})))}
        for each in validate.validate_manifests(
            [*sound[:index], spoilt_one, *sound[index + 1 :]], sources
        ):
            assert ((SHIPPED_CATALOG_DIR / each.file).is_file(), each.line > 0) == (True, True)

    judge()

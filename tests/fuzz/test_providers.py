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
from tests.fuzz.inputs import fuzz, mutated_json, mutated_text, try_parse

CA_CERTIFICATE = pki.create_ca("Brokers").certificate
SERIES = {"metric": {"pod": "a"}, "value": [1.5, "+Inf"], "values": [[1, "2.5"], [2, "NaN"]]}
RESPONSE = {"status": "success", "data": {"result": [SERIES]}}


@fuzz(mutated_text(CA_CERTIFICATE, CA_CERTIFICATE * 2, words=["-----BEGIN ", "A", "=", "\ud800"]))
def test_normalizing_a_ca_bundle_is_idempotent(typed):
    if bundle := try_parse(RefusedError, normalize_ca_bundle, typed):
        assert normalize_ca_bundle(bundle) == bundle


@fuzz(mutated_json(RESPONSE, keys=["error"]))
@example([])
def test_a_prometheus_response_gives_floats_or_is_refused(answer):
    results = try_parse(ChandleryError, parse_series, json.dumps(answer).encode(), "there")
    assert all(type(value) is float for series in results or () for _, value in series.values)


def test_prometheus_spells_its_numbers_as_text():
    [series] = parse_series(json.dumps(RESPONSE).encode(), "there")
    assert (series.value[1], series.values[0]) == (math.inf, (1, 2.5))
    assert math.isnan(series.values[1][1])


def test_every_finding_in_a_rendered_catalog_has_a_file_and_line():
    sources, valid = (
        SourceMap(SHIPPED_CATALOG_DIR, EMBEDDED_CLUSTER),
        render_catalog(SHIPPED_CATALOG_DIR, EMBEDDED_CLUSTER),
    )

    @fuzz(st.data(), st.sampled_from(range(len(valid))))
    def check(data, index):
        mutated = valid[index] | {"spec": data.draw(mutated_json(valid[index].get("spec", {})))}
        for finding in validate.validate_manifests(
            [*valid[:index], mutated, *valid[index + 1 :]], sources
        ):
            assert ((SHIPPED_CATALOG_DIR / finding.file).is_file(), finding.line > 0) == (
                True,
                True,
            )

    check()

"""`make_report` and its HTML page."""

import re
from base64 import b64decode
from html import unescape
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from vrmfuzzy import load_model, make_report, save_model

FEATURE, TARGET = "<script>质量</script> $x$", "$a_ & <b>"


class ParsedPage(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.urls, self.text = set(), [], ""
        self.feed(html)
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.urls += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    x, site = rng.normal(20, 2, 50).round(1), rng.choice(["North", "南 <i>"], 50)
    y = x + 4 * (site == "North") + rng.normal(0, 0.3, 50)
    x[9] *= 10
    return pd.DataFrame({FEATURE: x, "site": site, "other": y + 1, TARGET: y}, index=[7] * 50)


@pytest.fixture(scope="module")
def report(frame):
    return make_report(frame, TARGET, ignore="other")


def test_page_is_self_contained_and_escapes_names(report):
    page = ParsedPage(report.html)
    assert page.tags.isdisjoint({"script", "b"})
    assert all(url.startswith("data:") for url in page.urls)
    assert f"Predicting {TARGET}" in page.text
    assert f"row 9cell: {FEATURE} is" in page.text
    assert "Partial dependence" in page.text
    assert "Ignored (by option): other" in page.text

    downloads = re.findall(r'download="([\w-]+)\.svg" href="[^,]+,([^"]+)"', report.html)
    texts = {name: set(ElementTree.fromstring(b64decode(svg)).itertext()) for name, svg in downloads}
    assert list(texts) == ["held-out", "importances", "partial-dependence-1", "partial-dependence-2"]
    assert f"actual {TARGET}" in texts["held-out"]
    assert {FEATURE, "North", "南 <i>"} <= texts["partial-dependence-1"] | texts["partial-dependence-2"]


def test_report_attributes_are_consistent(report, frame, tmp_path):
    held_out = report.held_out
    assert held_out[frame.columns].equals(frame)
    assert np.flatnonzero(held_out["suspect"] != "").tolist() == [9]
    error = np.sqrt(np.mean((held_out["prediction"] - frame[TARGET]) ** 2))
    assert f"Estimated error on new rows: {error:.4g}" in str(report)
    assert f"its RMSE for {TARGET} was {error:.4g}" in ParsedPage(report.html).text
    assert set(report.importances.query("is_clear")["columns"]) == {FEATURE, "site"}

    assert unescape(re.search('srcdoc="([^"]*)"', report._repr_html_())[1]) == report.html
    report.save(tmp_path / "r.html")
    assert (tmp_path / "r.html").read_text("utf-8") == report.html
    save_model(report.model, tmp_path / "m.vrm")
    assert load_model(tmp_path / "m.vrm").evaluation_ == report.model.evaluation_ is not None


def test_importances_are_omitted_without_skill():
    """Each sample's three rows share a random label, which only leakage could predict."""
    rng = np.random.default_rng(0)
    samples = pd.DataFrame(rng.normal(size=(16, 3))).add_prefix("x").assign(y=["a", "b"] * 8, mouse=range(16))
    report = make_report(pd.concat([samples] * 3), "y", group="mouse")
    text = ParsedPage(report.html).text
    assert report.importances.empty
    for phrase in (
        "Do not rely on its predictions",
        "48 rows are 16 independent samples",
        "Only 16 samples were tested",
    ):
        assert phrase in text
    assert "Partial dependence" not in text


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (np.zeros((5, 2)), {}, "Expected a DataFrame"),
        (None, {"grop": "site"}, "Did you mean 'group'"),
        (None, {"dependence": "yes"}, "one of auto, none, serial"),
        (None, {"balanced": True}, "is for classification"),
    ],
)
def test_invalid_arguments_raise(frame, table, options, message):
    with pytest.raises(ValueError, match=message):
        make_report(frame.drop(columns="other") if table is None else table, TARGET, **options)


@pytest.mark.parametrize(("offset", "decade_count"), [(0, 2.2), (-7, 14)])
def test_log_axes_have_numeric_labels(offset, decade_count):
    rng = np.random.default_rng(0)
    x = np.linspace(0, decade_count, 40)
    html = make_report(pd.DataFrame({"x": x, "y": 10 ** (offset + rng.normal(x, 0.02))}), "y").html
    svg = re.findall(r'download="held-out\.svg" href="[^,]+,([^"]+)"', html)[0]
    texts = [element.text for element in ElementTree.fromstring(b64decode(svg)).findall(".//{*}text")]
    ticks = sorted(
        {
            float(text.replace("\N{MINUS SIGN}", "-"))
            for text in texts
            if not re.search("[a-z]{2} | [a-z]{2}", text)
        }
    )
    assert ticks[-1] >= 50 * ticks[0] > 0

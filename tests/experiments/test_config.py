import json
from collections import ChainMap
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from vrmfuzzy import VicinalSVC, limits
from vrmfuzzy._utils.yaml_io import parse_yaml, to_yaml
from vrmfuzzy.exceptions import InputError
from vrmfuzzy.experiments.config.datasets import DATASET_TYPES
from vrmfuzzy.experiments.config.estimators import EstimatorSpec
from vrmfuzzy.experiments.config.loading import load_configs
from vrmfuzzy.experiments.config.schema import Claim, ExperimentOptions, FigureOptions
from vrmfuzzy.experiments.plugins import PluginRegistry

SPARSE = "dataset: {name: sparse14}\n"
TWO_MODELS = SPARSE + "model: {sigma2: 0.5}\nmodels:\n  a.b: {rho: 0.1}\n  no: {gamma: 2}\n"
STUDY = TWO_MODELS + "repeats: 3\nsweep: {model.C: [1, 2]}\n"
ALIAS_BOMB = "a0: &a0 [1, 1]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12))


def get_parameters(config, name="model"):
    return config.settings[0].models[name].parameters


def test_numeric_literals_parse_as_numbers(load_config):
    config = load_config(SPARSE + "seed: 0\nrepeats: 1_000\nmodel: {C: [1e-3, 1E3], rho: .5, tol: +1.e-4}")
    assert [get_parameters(config)[key] for key in ("C", "rho", "tol")] == [[0.001, 1000], 0.5, 0.0001]
    assert (config.options.seed, config.options.repeats) == (0, 1000)


def test_model_defaults_match_estimator_defaults(load_config):
    config_defaults = get_parameters(load_config(SPARSE + "model:"))
    estimator_defaults = VicinalSVC().get_params()
    assert estimator_defaults.keys() - config_defaults.keys() == {"n_jobs", "error_columns", "limit_columns"}
    assert all(
        config_defaults[key] == estimator_defaults[key]
        for key in config_defaults.keys() & estimator_defaults.keys()
    )


def test_kernel_width_key_replaces_other_width_keys(load_config):
    config = load_config(TWO_MODELS)
    assert "gamma" not in get_parameters(config, "a.b")
    assert "sigma2" not in get_parameters(config, "no")
    assert (
        get_parameters(load_config(TWO_MODELS, "model.gamma_times_d=3"), "no").keys() & {"gamma", "sigma2"}
        == set()
    )


def test_set_overrides_all_models_or_one(load_config):
    assert get_parameters(load_config(TWO_MODELS, "model.rho=0.3"), "a.b")["rho"] == 0.3
    config = load_config(TWO_MODELS, "models.a.b.rho=0.4")
    assert (get_parameters(config, "a.b")["rho"], get_parameters(config, "no")["rho"]) == (0.4, "auto")


def test_overrides_get_unique_safe_directory_names(load_config):
    names = [load_config(TWO_MODELS, f"title={title}").name for title in ("../a", "..|a", "x" * 300)]
    assert len({*names, "trial"}) == 4
    assert all(Path(name).name == name and len(name) < 100 for name in names)


def test_shared_keys_apply_only_to_accepting_models(load_config):
    config = load_config(SPARSE + "model: {C: 2}\nmodels: {svm: , forest: {estimator: random_forest}}")
    assert get_parameters(config, "svm")["C"] == 2
    assert "C" not in get_parameters(config, "forest")


def test_no_break_spaces_and_null_sections_are_accepted(load_config):
    assert get_parameters(load_config(SPARSE + "title:\nsweep:\nmodel:\n\xa0\xa0C:\xa03"))["C"] == 3


def test_bom_crlf_and_anchors_are_accepted(load_config):
    text = SPARSE + "models:\n  a: &base {C: 3, rho: 0.1}\n  b: {<<: *base, rho: 0.2}\n"
    parameters = get_parameters(load_config(text.replace("\n", "\r\n").encode("utf-8-sig")), "b")
    assert (parameters["C"], parameters["rho"]) == (3, 0.2)


@pytest.mark.parametrize(
    ("text", "fragments"),
    [
        (SPARSE + "model:\n  rh0: 1", ["line 3", "model.rh0", "Did you mean 'rho'"]),
        (SPARSE + "repeat: 3", ["line 2", "Did you mean 'repeats'"]),
        (SPARSE + "seed: 1\nseed: 2", ["line 3", "'seed' is repeated from line 2"]),
        (SPARSE + "model: {C: yes}", ["line 2", "model.C", "a positive number", "True"]),
        (SPARSE + "model: {C: .nan}", ["model.C", "a positive number", ".nan"]),
        (SPARSE + "model: {C: [1, scale]}", ["only numbers"]),
        (SPARSE + "model: {C: []}", ["may not be empty"]),
        (SPARSE + "models:\n  a: {radius: neerest}", ["line 3", "models.a.radius", "mean 'nearest'"]),
        (SPARSE + "model: {epsilon: 0.1}", ["model.epsilon", "classification"]),
        (SPARSE + "model: {gamma: 1, sigma2: 1}", ["Keep one"]),
        (SPARSE + "model: {kernel: laplacian, sigma2: 1}", ["rbf kernel only"]),
        (SPARSE + "model: {n_jobs: 2}", ["--jobs"]),
        (SPARSE + "folds: 1", ["folds", "'loo'"]),
        (SPARSE + "repeats: 5", ["needs `model`"]),
        (SPARSE + "model:\n\tC: 1", ["line 3", "Indent with spaces"]),
        (SPARSE + "title: !!python/name:os.getcwd", ["line 2", "no tags"]),
        (SPARSE + 'title: "\\ud800"', ["escape"]),
        ("dataset: {name: sine_surface}\nmodel: {C: radius_margin}", ["for regression"]),
        ("dataset: {name: spirl}", ["dataset.name", "mean 'spiral'"]),
        ("dataset: {name: spiral, turns: -1}", ["dataset.turns", "greater than 0", "-1"]),
        ("dataset: {name: table, path: absent.csv}", ["dataset.path", "relative to the config"]),
        ("title: x", ["dataset", "required"]),
        ("", ["a mapping"]),
        (SPARSE.encode("utf-16"), ["UTF-8"]),
        (TWO_MODELS + "sweep:\n  model.rho: [1, -1]", ["line 7", "model.rho", "-1"]),
        (TWO_MODELS + "sweep: {rho: [1]}", ["model.KEY"]),
        (STUDY + "claims: [{says: x, model: c, below: 1}]", ["claims.1.model", "'a.b'"]),
        (STUDY + "claims: [{says: x, model: a.b, below: 1, at: {model.C: 3}}]", ["one of [1, 2]"]),
        (STUDY + "claims: [{says: x, model: a.b}]", ["`versus`"]),
        pytest.param("#" * (limits.MAX_CONFIG_BYTES + 1), ["bytes"], id="size"),
        pytest.param("a: " + "[" * 50_000, ["levels deep"], id="depth"),
        pytest.param("a: &a [*a]", ["levels deep"], id="cycle"),
        pytest.param(ALIAS_BOMB, ["aliases expanded"], id="aliases"),
        (TWO_MODELS + f"repeats: {limits.MAX_TRIALS}", ["1,000,000 trials"]),
        pytest.param(
            TWO_MODELS + f"sweep: {{model.C: &a {list(range(1, 99))}, model.rho: *a}}",
            ["settings"],
            id="sweep",
        ),
    ],
)
def test_invalid_config_error_names_location_and_cause(load_config, text, fragments):
    with pytest.raises(InputError) as error_info:
        load_config(text)
    assert [part for part in ["trial.yaml", *fragments] if part not in str(error_info.value)] == []


@pytest.mark.parametrize(
    ("assignment", "fragment"),
    [
        ("rho", "KEY=VALUE"),
        ("model.rho=-1", "--set: model.rho"),
        ("model.C=3", "is swept"),
        ("models.c.rho=1", "unknown model"),
    ],
)
def test_invalid_set_assignment_is_rejected(load_config, assignment, fragment):
    with pytest.raises(InputError, match=fragment):
        load_config(STUDY, assignment)


def test_configs_with_same_stem_are_rejected(write_file):
    with pytest.raises(InputError, match="share the directory"):
        load_configs([write_file(SPARSE, "a/x.yaml"), write_file(SPARSE, "b/x.yml")])


KEYS = sorted(
    {
        *ExperimentOptions.model_fields,
        *Claim.model_fields,
        *EstimatorSpec("vicinal", False, PluginRegistry()).config_keys,
    }
    | {"estimator", "class_weight", *FigureOptions.model_fields}
    | {key for dataset in DATASET_TYPES.values() for key in dataset.model_fields}
)
IDENTIFIERS = st.sampled_from(
    [*DATASET_TYPES, "a.b", "loo", "auto", "random_forest", "1e3", "null", "model.C"]
)
SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False)
VALUES = st.recursive(
    SCALARS | IDENTIFIERS | st.text(max_size=6),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS) | IDENTIFIERS, inner, max_size=3)
    ),
    max_leaves=5,
)
PREFIXES = st.sampled_from(
    [
        "",
        "dataset.",
        "model.",
        "models.",
        "models.a.b.",
        "sweep.model.",
        "sweep.dataset.",
        "sweep.",
        "figure.",
    ]
)
FUZZ_SETTINGS = settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])


@FUZZ_SETTINGS
@given(st.dictionaries(IDENTIFIERS, VALUES))
@example({"title": "\x85"})
def test_yaml_round_trip(values):
    assert parse_yaml(to_yaml(values), "x")[0] == values


@FUZZ_SETTINGS
@given(st.lists(st.tuples(PREFIXES, st.sampled_from(KEYS), VALUES), min_size=1, max_size=2))
def test_any_override_raises_input_error_or_round_trips(load_config, changes):
    with suppress(InputError):
        config = load_config(STUDY, *(f"{prefix}{key}={json.dumps(value)}" for prefix, key, value in changes))
        try:
            reloaded = load_config(config.to_resolved_yaml(Path()))
        except InputError as error:
            pytest.fail(str(error))
        assert reloaded.settings == config.settings


@FUZZ_SETTINGS
@given(st.integers(0, len(STUDY)), st.integers(0, 5), st.text("[]{}:,-&*!|>'\"%#?<\\\n\t\0 a1é", max_size=6))
def test_corrupted_yaml_raises_only_input_error(load_config, start, length, insert):
    try:
        assert load_config(STUDY[:start] + insert + STUDY[start + length :]).settings
    except InputError as error:
        assert str(error).startswith("trial.yaml")


@given(
    st.lists(
        st.tuples(st.sets(st.sampled_from("wxyz")), st.lists(st.integers(0, 9)), st.booleans()), max_size=5
    )
)
def test_merge_prefers_explicit_keys_then_first_mapping(mappings):
    lines, expected = ["m0: &m0 {w: 0}"], [{"w": 0}]
    for number, (keys, source_indices, merge_first) in enumerate(mappings, 1):
        sources = [source_index % number for source_index in source_indices[:3]]
        explicit = [f"{key}: {number}" for key in sorted(keys)]
        merge = [f"<<: [{', '.join(f'*m{source}' for source in sources)}]"]
        lines.append(
            f"m{number}: &m{number} {{{', '.join(merge + explicit if merge_first else explicit + merge)}}}"
        )
        expected.append(dict(ChainMap(dict.fromkeys(keys, number), *(expected[index] for index in sources))))
    assert list(parse_yaml("\n".join(lines), "merged")[0].values()) == expected


def test_merged_key_location_is_its_source_line():
    text = "a: &a {C: 1}\nb: &b {C: 2, k: 2, p: 2}\nc:\n  p: 3\n  <<: [*a, *b]\n  '<<': 4"
    values, locations = parse_yaml(text, "merged")
    assert values["c"] == {"C": 1, "k": 2, "p": 3, "<<": 4}
    assert [locations["c", key] for key in ("C", "k", "p")] == ["line 1", "line 2", "line 4"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: {<<: base}", "line 1: << takes a mapping"),
        ("a: &a {}\nb: {<<: [*a, 3]}", "line 2: << takes a mapping"),
        ("a: &a {<<: [*a]}", "levels deep"),
        (
            "a0: &a0 {}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: [{f'*a{n},' * 9}]}}\n" for n in range(12)),
            "values",
        ),
    ],
)
def test_invalid_merge_is_rejected(text, message):
    with pytest.raises(InputError, match=message):
        parse_yaml(text, "merged")

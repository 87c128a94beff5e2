"""The indices of a zero-based or one-based LIBSVM file map to the correct columns of a model."""

import io

import numpy as np
import pytest
from sklearn.datasets import dump_svmlight_file

from vrmfuzzy import VicinalSVR
from vrmfuzzy.exceptions import InputError
from vrmfuzzy.pipeline.table_model import TableModel
from vrmfuzzy.reporting.prediction_table import predict_table
from vrmfuzzy.tables.io.reader import read_table
from vrmfuzzy.tables.options import ReadOptions

FULL = np.random.default_rng(0).uniform(1, 2, (12, 4)).round(2)
Y = FULL @ [1, -2, 3, 5]
NO_FIRST, NO_LAST, NO_ENDS = FULL * [0, 1, 1, 1], FULL * [1, 1, 1, 0], FULL * [0, 1, 1, 0]


def dump_libsvm(X, base, **options):
    dump_svmlight_file(X, Y, content := io.BytesIO(), zero_based=base == 0, **options)
    return content.getvalue()


@pytest.fixture
def predict_file(tmp_path):
    def predict_content(model, content, training_first_index=None, **read_options):
        (tmp_path / "new").write_bytes(content)
        table = read_table(tmp_path / "new", ReadOptions(**read_options))
        return predict_table(model, table, None, training_first_index)["prediction"]

    return predict_content


def test_rows_are_parsed_and_invalid_lines_are_rejected(load):
    table = load(
        "# a header comment\n+1 1:1 3:2\n-1 2:.5 # a comment\n2\n+1 3:1e1\n-1 1:2\n2 1:3\n",
        "data",
        target=None,
    )
    assert list(table.target.written) == ["+1", "-1", "2"] * 2
    assert table.features.to_numpy()[:4].tolist() == [[1, 0, 2], [0, 0.5, 0], [0, 0, 0], [0, 0, 10]]
    for line in ("1 2:x", "1 2:1 2:3", "1 0:1"):
        with pytest.raises(InputError, match="line 2"):
            load(f"0 1:1\n{line}\n", "data", target=None, first_index=1)


@pytest.mark.parametrize(
    ("X", "base", "comment", "is_inferable"),
    [
        (FULL, 0, None, True),
        (FULL, 1, None, True),
        (NO_FIRST, 1, None, True),
        (NO_FIRST, 0, "rows", True),
        (NO_ENDS, 1, "rows", True),
        (NO_FIRST, 0, None, False),
        (NO_LAST, 1, None, False),
    ],
)
def test_first_index_inference_for_a_model_without_feature_names(
    predict_file, X, base, comment, is_inferable
):
    model, content = VicinalSVR().fit(FULL, Y), dump_libsvm(X, base, comment=comment)
    if is_inferable:
        np.testing.assert_allclose(predict_file(model, content), model.predict(X))
    else:
        with pytest.raises(InputError, match="`first_index`"):
            predict_file(model, content)
    np.testing.assert_allclose(predict_file(model, content, first_index=base), model.predict(X))


def test_zero_based_file_wider_than_the_model_is_rejected(predict_file):
    with pytest.raises(InputError, match="has only 3 columns"):
        predict_file(VicinalSVR().fit(FULL[:, 1:], Y), dump_libsvm(FULL, 0))


@pytest.mark.filterwarnings("ignore:This file counts from")
@pytest.mark.parametrize("base", [0, 1])
@pytest.mark.parametrize("training_base", [0, 1])
@pytest.mark.parametrize(
    ("X_train", "X", "is_offset_inferable"),
    [(FULL, FULL, True), (NO_LAST, NO_LAST, True), (NO_FIRST, NO_FIRST, False), (NO_ENDS, NO_ENDS, False)],
)
def test_offset_inference_for_a_model_fitted_to_a_libsvm_file(
    load, predict_file, X_train, X, training_base, base, is_offset_inferable
):
    table = load(dump_libsvm(X_train, training_base), target=None)
    model = TableModel(VicinalSVR()).fit(table.features, table.target.written)
    expected, content = model.estimator_.predict(X[:, X_train.any(axis=0)]), dump_libsvm(X, base)
    if base == training_base or is_offset_inferable:
        np.testing.assert_allclose(predict_file(model, content), expected)
    else:
        with pytest.raises(InputError, match="may have different first indices"):
            predict_file(model, content)
    np.testing.assert_allclose(predict_file(model, content, training_base, first_index=base), expected)


@pytest.mark.parametrize("base", [0, 1])
@pytest.mark.parametrize("X", [NO_FIRST, NO_LAST, NO_ENDS])
def test_sparser_file_uses_the_first_index_of_the_training_file(load, predict_file, X, base):
    table = load(dump_libsvm(FULL, base), target=None)
    model = TableModel(VicinalSVR()).fit(table.features, table.target.written)
    np.testing.assert_allclose(predict_file(model, dump_libsvm(X, base)), model.estimator_.predict(X))


def test_index_zero_absent_from_training_requires_training_first_index(load, predict_file):
    table = load(dump_libsvm(NO_LAST, 1), target=None)
    model = TableModel(VicinalSVR()).fit(table.features, table.target.written)
    with pytest.raises(InputError, match="Set `training_first_index`"):
        predict_file(model, dump_libsvm(FULL, 0))
    np.testing.assert_allclose(
        predict_file(model, dump_libsvm(FULL, 0), 1), model.estimator_.predict(FULL[:, :3])
    )


def test_query_ids_become_groups(load, predict_file):
    queries = np.arange(12) // 3
    content = dump_libsvm(FULL, 1, query_id=queries)
    table = load(content, "data", target=None)
    assert list(table.groups) == list(queries)
    np.testing.assert_allclose(table.features, FULL)
    model = VicinalSVR().fit(FULL, Y)
    np.testing.assert_allclose(predict_file(model, content), model.predict(FULL))

    assert load(content, target=None, ignore=("QID",)).groups is None
    assert load(dump_libsvm(FULL, 1, query_id=queries * 0), target=None).groups is None

import gzip
import sys

import h5py
import numpy as np
import polars as pl
import pytest
from scipy import io, sparse

from eigenflow.config import DataSettings
from eigenflow.errors import InputError
from eigenflow.readers.limits import Memory
from eigenflow.readers.loading import load, load_new_rows
from eigenflow.stats.components.pca import fit_pca
from support import counts

VALUES = counts(12, 6)
CELLS, GENES = [f"cell-{at}" for at in range(12)], ["A", "B", "C", "D", "E", "F"]


def loaded(path, memory=10**9, **data):
    return load(DataSettings(path=path, **data), Memory.of(memory))


def write_h5ad(path, matrix):
    text = h5py.string_dtype()
    with h5py.File(path, "w") as file:
        if sparse.issparse(matrix):
            for part in ("data", "indices", "indptr"):
                file[f"X/{part}"] = getattr(matrix, part)
            file["X"].attrs.update({"encoding-type": f"{matrix.format}_matrix", "shape": (12, 6)})
        else:
            file["X"] = matrix
        for name, values in {
            "var/_index": GENES,
            "obs/_index": CELLS,
            "obs/kind/categories": ["B cell", "T cell"],
            "obs/mail": [f"person{at}@example.org" for at in range(12)],
        }.items():
            file[name] = np.array(values, dtype=text)
        file["obs/kind/codes"] = np.array([-1, 0, 1] * 4, np.int8)
        file["obs/depth"] = VALUES.sum(axis=1).astype(np.float32)
        file["obs/age/values"], file["obs/age/mask"] = np.arange(12) % 5, np.arange(12) == 2
        file["var"].attrs["_index"] = file["obs"].attrs["_index"] = "_index"
        file["obs"].attrs["column-order"] = np.array(["kind", "depth", "age", "mail"], dtype=text)
    return path


def write_tenx(folder, prefix="", genes=GENES, last="Gene Expression"):
    kinds = ["Gene Expression"] * 5 + [last]
    features = [f"ENSG{at}\t{gene}\t{kinds[at]}" for at, gene in enumerate(genes)]
    with gzip.open(folder / f"{prefix}matrix.mtx.gz", "wb") as file:
        io.mmwrite(file, sparse.coo_array(VALUES.T.astype(int)))
    for name, lines in {"barcodes": CELLS, "features": features}.items():
        (folder / f"{prefix}{name}.tsv.gz").write_bytes(gzip.compress("\n".join(lines).encode()))
    return folder


@pytest.mark.parametrize("stored_as", [sparse.csr_array, sparse.csc_array, np.asarray])
def test_h5ad_gives_x_with_obs_as_annotations(tmp_path, stored_as):
    dataset = loaded(write_h5ad(tmp_path / "a.h5ad", stored_as(VALUES.astype("f")))).dataset

    assert np.array_equal(dataset.table().to_array(), VALUES)
    assert (dataset.sparse is None) == (stored_as is np.asarray)
    assert (dataset.ids.to_list(), list(dataset.variables)) == (CELLS, GENES)
    assert dataset.annotations.head(3).to_dict(as_series=False) == {
        "kind": [None, "B cell", "T cell"],
        "depth": VALUES.sum(axis=1)[:3].tolist(),
        "age": [0, 1, None],
    }
    assert list(dataset.excluded) == ["mail"]


def test_the_usual_roles_apply(tmp_path):
    path = write_h5ad(tmp_path / "a.h5ad", sparse.csr_array(VALUES))
    pl.DataFrame({"cell": CELLS, "site": ["x", "y"] * 6}).write_csv(tmp_path / "sheet.csv")

    dataset = loaded(
        path,
        variables=["A:E"],
        exclude_columns=["B", "age"],
        supplementary=["C"],
        exclude_rows=["cell-0"],
        weights="depth",
        annotations=tmp_path / "sheet.csv",
    ).dataset

    assert np.array_equal(dataset.table().to_array(), VALUES[1:, [0, 3, 4]])
    assert np.array_equal(dataset.weights, VALUES[1:].sum(axis=1))
    assert dataset.annotations.columns == ["kind", "C", "site"]
    assert np.array_equal(dataset.annotations["C"], VALUES[1:, 2])


@pytest.mark.parametrize("prefix", ["", "GSM1_"])
def test_a_10x_folder_has_a_row_for_each_barcode(tmp_path, prefix):
    write_tenx(tmp_path, prefix, ["A", "B", "A", "D", "E", "CD3"], last="Antibody Capture")

    found = loaded(tmp_path / f"{prefix}matrix.mtx.gz" if prefix else tmp_path)

    assert np.array_equal(found.dataset.table().to_array(), VALUES[:, :5])
    assert found.dataset.variables == ("A", "B", "A (2)", "D", "E")
    assert found.dataset.ids.to_list() == CELLS
    assert [finding.code for finding in found.findings] == ["other_features", "repeated_names"]


@pytest.mark.parametrize(("name", "write"), [("a.mtx", io.mmwrite), ("a.npz", sparse.save_npz)])
def test_a_bare_matrix_is_read_either_way_round(tmp_path, name, write):
    write(tmp_path / name, sparse.csc_array(VALUES))

    plain, turned = (loaded(tmp_path / name, variables_in=way) for way in ("columns", "rows"))

    assert np.array_equal(plain.dataset.table().to_array(), VALUES)
    assert np.array_equal(turned.dataset.table().to_array(), VALUES.T)
    assert (plain.dataset.variables[0], plain.dataset.ids[0]) == ("V1", "1")


def test_the_rank_of_a_float32_file_allows_for_its_rounding(tmp_path):
    values = counts(50, 4) * np.pi + (np.arange(200).reshape(50, 4) % 7 == 0) / 3
    values = np.column_stack([values, values.sum(axis=1)]).astype(np.float32)
    sparse.save_npz(tmp_path / "a.npz", sparse.csr_array(values))

    assert fit_pca(loaded(tmp_path / "a.npz").dataset.table()).n_components == 4


def test_new_rows_are_matched_by_name_and_stay_sparse(tmp_path):
    dataset = load_new_rows(DataSettings(path=write_tenx(tmp_path)), ["D", "A"], {}).dataset

    assert dataset.sparse is not None
    assert np.array_equal(dataset.table().to_array(), VALUES[:, [3, 0]])


def test_missing_codes_mark_stored_cells_but_never_the_zeros(tmp_path):
    sparse.save_npz(path := tmp_path / "a.npz", sparse.csr_array([[0, -99], [1, 2], [0, 3]]))

    assert np.isnan(loaded(path, missing_codes=["-99"]).dataset.table().to_array()[0, 1])
    with pytest.raises(InputError, match="would make it dense"):
        loaded(path, missing_codes=["0"])


def test_the_missing_extra_gives_its_install_command(tmp_path, monkeypatch):
    path = write_h5ad(tmp_path / "a.h5ad", VALUES)
    monkeypatch.setitem(sys.modules, "h5py", None)

    with pytest.raises(InputError, match=r"pip install 'eigenflow\[h5ad\]'"):
        loaded(path)


@pytest.mark.parametrize("name", ["a.h5ad", "a.mtx", "a.mtx.gz", "a.npz"])
@pytest.mark.parametrize("content", [b"", b"a,b\n1,2\n"])
def test_a_damaged_file_is_explained(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)

    with pytest.raises(InputError, match="cannot be read"):
        loaded(tmp_path / name)


def test_wrong_contents_are_explained(tmp_path):
    outside = sparse.csr_array(VALUES)
    outside.indices[0] = 99
    np.savez(tmp_path / "dense.npz", VALUES)
    sparse.save_npz(tmp_path / "inf.npz", sparse.csr_array([[0, 1], [0, np.inf]]))

    for path, options, message in [
        (write_h5ad(tmp_path / "a.h5ad", outside), {}, "cannot be read"),
        (tmp_path / "dense.npz", {}, "does not contain a sparse"),
        (tmp_path / "inf.npz", {}, "'V2' holds an infinite value"),
        (tmp_path / "*.npz", {}, "single file"),
        (write_tenx(tmp_path, genes=GENES[:5]), {}, "5 labels where the matrix needs 6"),
        (tmp_path, {"memory": 50}, "would take more than"),
    ]:
        with pytest.raises(InputError, match=message):
            loaded(path, **options)
    (tmp_path / "barcodes.tsv.gz").unlink()
    with pytest.raises(InputError, match=r"needs both barcodes\.tsv"):
        loaded(tmp_path)


def test_record_numbers_in_obs_are_set_aside_as_in_any_table(tmp_path):
    path, text = write_h5ad(tmp_path / "a.h5ad", sparse.csr_array(VALUES)), h5py.string_dtype()
    with h5py.File(path, "a") as file:
        file["obs/record"] = np.array([f"00777{at:04}" for at in range(12)], dtype=text)
        file["obs/patient_id"] = 55_500_000 + 17 * np.arange(12)
        file["obs/cluster"] = np.array(list("012" * 4), dtype=text)
        file["obs"].attrs["column-order"] = np.array(["record", "patient_id", "cluster"], text)

    dataset = loaded(path).dataset

    assert dataset.annotations.columns == ["cluster"]
    assert set(dataset.excluded) == {"record", "patient_id"}

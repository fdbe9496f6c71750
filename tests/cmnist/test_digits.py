import gzip
import io
import pickle
import struct
import zipfile
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from systematicity import cmnist

NAMES = [
    "train-images-idx3-ubyte",
    "train-labels-idx1-ubyte",
    "t10k-images-idx3-ubyte",
    "t10k-labels-idx1-ubyte",
]
FASHION = Path("/usr/share/datasets/fashion-mnist")


def idx(array, shape=None):
    shape = shape or array.shape
    return struct.pack(f">{1 + len(shape)}I", 0x800 + len(shape), *shape) + array.tobytes()


def write(folder, digits, rename=str, pack=bytes):
    folder.mkdir(parents=True, exist_ok=True)
    for name, array in zip(NAMES, vars(digits).values(), strict=True):
        (folder / rename(name)).write_bytes(pack(idx(array)))


@pytest.mark.parametrize("place", ["", "MNIST/raw", "raw", "archive", "mnist-master/data"])
@pytest.mark.parametrize(
    ("rename", "pack"),
    [
        (str, bytes),
        (lambda name: name + ".gz", gzip.compress),
        (lambda name: name + ".gz", bytes),
        (lambda name: name.replace("-idx", ".idx"), bytes),
        (lambda name: (name.replace("-idx", ".idx") + ".gz").upper(), gzip.compress),
    ],
)
def test_every_idx_form_gives_the_same_arrays(tmp_path, digits, place, rename, pack):
    folder = tmp_path / "mes données [1]"
    write(folder / place, digits, rename, pack)
    np.testing.assert_equal(vars(cmnist.load_digits(str(folder))), vars(digits))


@pytest.mark.parametrize("rename", [str, lambda name: name.replace("-idx", ".idx")])
def test_files_unpacked_into_folders_of_their_own_are_found(tmp_path, digits, rename):
    for name in NAMES:
        (tmp_path / name).mkdir()
    write(tmp_path, digits, lambda name: f"{name}/{rename(name)}")
    np.testing.assert_equal(vars(cmnist.load_digits(tmp_path)), vars(digits))


@pytest.mark.parametrize("other", ["fmnist", "FashionMNIST/raw", "A"])
def test_a_folder_with_several_data_sets_is_refused_by_their_names(tmp_path, digits, other):
    write(tmp_path / other, replace(digits, test_labels=9 - digits.test_labels))
    write(tmp_path / "MNIST" / "raw", digits)
    with pytest.raises(ValueError, match=f"several sets of digits, in .*{other}"):
        cmnist.load_digits(tmp_path)
    np.testing.assert_equal(vars(cmnist.load_digits(tmp_path / "MNIST")), vars(digits))
    assert cmnist.load_digits(tmp_path / other).test_labels[0] == 9
    write(tmp_path, digits)  # the folder that was named comes before any below it
    np.testing.assert_equal(vars(cmnist.load_digits(tmp_path)), vars(digits))


@pytest.mark.parametrize("clone", [deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_is_still_read_only(digits, clone):
    copy = clone(digits)
    np.testing.assert_equal(vars(copy), vars(digits))
    assert not any(array.flags.writeable for array in vars(copy).values())


def test_keras_archive_gives_the_same_arrays(keras_folder, digits):
    for path in keras_folder, keras_folder / "mnist.npz":
        np.testing.assert_equal(vars(cmnist.load_digits(path)), vars(digits))


def test_plain_files_win_over_archives_and_folders_of_the_same_name(tmp_path, digits):
    write(tmp_path, digits, lambda name: name.replace("-idx", ".idx"))
    (tmp_path / NAMES[0]).mkdir()
    (tmp_path / (NAMES[1] + ".gz")).write_bytes(b"half a download")
    np.testing.assert_equal(vars(cmnist.load_digits(tmp_path)), vars(digits))


@pytest.mark.parametrize(
    ("which", "spoil", "complaint"),
    [
        (0, lambda a: b"", "does not begin"),
        (0, lambda a: b"<html>404</html>", "does not begin"),
        (0, lambda a: idx(a)[:9], "cut short"),
        (0, lambda a: idx(a)[:-1], "cut short"),
        (0, lambda a: idx(a) + b"\0", "more than"),
        (0, lambda a: gzip.compress(idx(a))[:-5], "cut short"),
        (0, lambda a: gzip.compress(idx(a))[:-8] + bytes(8), "damaged"),
        (0, lambda a: gzip.compress(idx(a)[:-1]), "cut short"),
        (0, lambda a: idx(a, (2**32 - 1, 28, 28)), "if its header is right"),
        (0, lambda a: gzip.compress(idx(a, (2**32 - 1,) * 3)), "if its header is right"),
        (2, lambda a: idx(a[:, :14]), "shape"),
        (2, lambda a: idx(a[:, 0, 0]), "idx3"),
        (1, lambda a: idx(a[:-1]), "300 images, but .* 299 labels"),
        (3, lambda a: idx(a + 1), "from 0 to 9"),
    ],
)
def test_a_bad_idx_file_is_named(tmp_path, digits, which, spoil, complaint):
    write(tmp_path, digits)
    (tmp_path / NAMES[which]).write_bytes(spoil(list(vars(digits).values())[which]))
    with pytest.raises(ValueError, match=complaint) as caught:
        cmnist.load_digits(tmp_path)
    assert NAMES[which] in str(caught.value)


def test_a_missing_file_or_folder_is_named(tmp_path, digits):
    write(tmp_path / "MNIST" / "raw", digits)
    (tmp_path / "MNIST" / "raw" / NAMES[3]).unlink()
    with pytest.raises(FileNotFoundError, match=f"lacks {NAMES[3]}:"):
        cmnist.load_digits(tmp_path)
    with pytest.raises(FileNotFoundError, match="nowhere"):
        cmnist.load_digits(tmp_path / "nowhere")
    with pytest.raises(TypeError, match="folder=3"):
        cmnist.load_digits(3)


def test_a_bad_keras_archive_is_named(tmp_path, keras_folder):
    path, good = tmp_path / "mnist.npz", dict(np.load(keras_folder / "mnist.npz"))

    def refused(complaint):
        with pytest.raises(ValueError, match=rf"mnist\.npz.*{complaint}"):
            cmnist.load_digits(tmp_path)

    path.write_bytes((keras_folder / "mnist.npz").read_bytes()[:-100])
    refused("cut short")
    path.write_text("<html>404</html>")
    refused("damaged")
    np.savez(path, x_train=good["x_train"])
    refused("y_train")
    np.savez(path, **good | {"y_test": good["y_test"][1:]})
    refused("149 labels")
    np.savez(path, **good | {"x_test": good["x_test"] / 255})
    refused("x_test must hold integers")
    np.savez(path, **good | {"y_test": np.array([{}], dtype=object)})
    refused("pickle")
    header = io.BytesIO()
    layout = {"descr": "|u1", "fortran_order": False, "shape": (10**12, 28, 28)}
    np.lib.format.write_array_header_1_0(header, layout)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("x_train.npy", header.getvalue())
    refused("(allocate|EOF)")


def test_files_beyond_the_memory_limit_are_refused(tmp_path, keras_folder, digits, monkeypatch):
    write(tmp_path, digits)
    monkeypatch.setenv("SYSTEMATICITY_MEMORY_GB", "0.0001")
    for folder in tmp_path, keras_folder:
        with pytest.raises(MemoryError, match="Reading"):
            cmnist.load_digits(folder)


def test_the_sample_is_balanced_disjoint_and_read_only():
    sample = cmnist.load_digits()
    assert np.bincount(sample.train_labels).tolist() == [400] * 10
    assert np.bincount(sample.test_labels).tolist() == [100] * 10
    assert len({image.tobytes() for image in [*sample.train_images, *sample.test_images]}) == 5000
    with pytest.raises(ValueError, match="read-only"):
        sample.train_images[0] = 0


@pytest.mark.skipif(not FASHION.is_dir(), reason="needs: apt install dataset-fashion-mnist")
def test_real_idx_files():
    fashion = cmnist.load_digits(FASHION)
    assert fashion.train_images.shape == (60_000, 28, 28)
    assert np.bincount(fashion.train_labels).tolist() == [6000] * 10
    assert np.bincount(fashion.test_labels).tolist() == [1000] * 10

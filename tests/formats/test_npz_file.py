import io

import numpy as np
import pytest

from lut2hw.errors import InputError
from lut2hw.formats.npz_file import parse_npy, read_npy, read_npz
from tests.damage import check_damage
from tests.formats.checkpoints import Call, dumps, npz_bytes

GRID = np.arange(12).reshape(3, 4)


def header(shape, descr="<i8"):
    stream = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        stream, {"descr": descr, "fortran_order": False, "shape": shape}
    )
    return stream.getvalue()


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_arrays_are_read_in_any_order_and_type(tmp_path, save):
    arrays = {
        "fortran": np.asfortranarray(GRID),
        "swapped": GRID.astype(">f4"),
        "objects": np.array(["cat", "dog"], object),
        "records": np.array([(1, 2.5)], [("a", "i4"), ("b", "f8")]),
        "scalar": np.array("u8"),
    }
    save(tmp_path / "a.npz", **arrays)
    read = read_npz(tmp_path / "a.npz")
    assert {k: v.tolist() for k, v in read.items()} == {k: v.tolist() for k, v in arrays.items()}


def test_an_array_of_objects_runs_no_code(tmp_path):
    payload = dumps(Call("builtins.open", (str(tmp_path / "written"), "w")))
    with pytest.raises(InputError, match=r"tries to call 'builtins\.open'"):
        parse_npy(header((1,), "|O") + payload)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (header((2**40,)), "past the limit"),
        (header((0, 2**40)), "past the limit"),
        (header((1000,)) + bytes(16), "cut short: 16 of 8,000 bytes"),
        (b"1,2,3", "not an NPY file"),
    ],
    ids=["huge", "huge and empty", "short", "text"],
)
def test_a_false_header_is_refused(content, message):
    with pytest.raises(InputError, match=message):
        parse_npy(content)


def test_damage_gives_a_clear_error(tmp_path):
    def read_pieces(path):
        return list(read_npy(path)), list(read_npy(path, 64))

    check_damage(read_npz, tmp_path / "a.npz", npz_bytes(a=GRID, b=GRID.T))
    check_damage(read_pieces, tmp_path / "a.npy", header((3, 4)) + GRID.tobytes())
    check_damage(
        read_pieces, tmp_path / "b.npy", header((2,), "|O") + dumps(np.array([1, "a"], "O"))
    )

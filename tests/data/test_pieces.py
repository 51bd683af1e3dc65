"""A file gives the same rows, answers and messages however it is cut into pieces."""

import csv
import gzip
import os
import threading
import tracemalloc
from functools import partial

import numpy as np
import pytest

from lut2hw import InputError, evaluate, load_dataset, predict, train
from lut2hw.data import load_pieces

ROWS = 3000
WORDS = ["red", "two\nlines", 'a "quoted" word', "semi;colon, comma", "größe", "ends\r\n\r\nlate"]


@pytest.fixture
def cut(monkeypatch):
    def cut(size):
        monkeypatch.setattr("lut2hw.data.blocks.BLOCK_CHARACTERS", size)
        monkeypatch.setattr("lut2hw.data.blocks.CHARACTERS_A_COLUMN", 1)
        monkeypatch.setattr("lut2hw.data.load.PIECE_BYTES", size)

    return cut


def rows_of(count=ROWS):
    rng = np.random.default_rng(0)
    sizes, words = rng.integers(400, size=count), rng.integers(len(WORDS), size=count)
    return [
        [row if row < 2000 else row + 0.5, int(size), WORDS[word], "ab"[int(size > 200) ^ word % 2]]
        for row, (size, word) in enumerate(zip(sizes, words.tolist(), strict=True))
    ]


def write(path, rows, **dialect):
    with path.open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream, **dialect).writerows([["time", "size", "colour", "label"], *rows])
    return path


def rows_in(*datasets):
    return [
        list(row)
        for each in datasets
        for row in zip(*(c.tolist() for c in (*each.features.values, each.labels)), strict=True)
    ]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return train("wisard", write(tmp_path_factory.mktemp("rows") / "a.csv", rows_of()), arity=6)


@pytest.mark.parametrize("size", [251, 4096])
@pytest.mark.parametrize(
    "dialect",
    [
        {},
        {"lineterminator": "\r"},
        {"delimiter": ";", "quoting": csv.QUOTE_ALL},
        {"delimiter": " "},
    ],
    ids=["excel", "cr", "all quoted", "spaces"],
)
def test_cuts_fall_between_rows(tmp_path, cut, model, size, dialect):
    rows = [row for row in rows_of() if row[2] != "two\nlines" or "lineterminator" not in dialect]
    path = write(tmp_path / "a.csv", rows, **dialect)
    answers, evaluation = predict(model, path), evaluate(model, path)
    cut(size)
    pieces = list(load_pieces(path, model))
    assert len(pieces) > 5
    assert rows_in(*pieces) == rows_in(load_dataset(path)) == rows
    assert predict(model, path).tolist() == answers.tolist()
    assert evaluate(model, path) == evaluation


def test_a_stray_quotation_mark_opens_no_cell(tmp_path, cut):
    path = tmp_path / "a.csv"
    path.write_text("size,kind,label\n" + '1,5" disk,a\n2,"x\ny",b\n3,a "b,a\n' * ROWS)
    cut(101)
    expected = [[1, '5" disk', "a"], [2, "x\ny", "b"], [3, 'a "b', "a"]]
    assert rows_in(load_dataset(path)) == expected * ROWS


@pytest.mark.parametrize("pipe", [False, True])
def test_late_words_keep_early_codes_as_written(tmp_path, cut, pipe):
    path, text = tmp_path / "a.csv", "code,n,label\n" + "007,1,a\n" * ROWS + "x,2,b\n" * ROWS
    if pipe:
        os.mkfifo(path)
    (writer := threading.Thread(target=path.write_text, args=[text])).start()
    writer.join(0 if pipe else None)
    cut(1000)
    assert rows_in(load_dataset(path)) == [["007", 1, "a"]] * ROWS + [["x", 2, "b"]] * ROWS


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b"1,,red,a", "row 3001, column 'size': the value is missing"),
        (b"1,2OO,red,a", "row 3001, column 'size': '2OO' is not a number"),
        (b"1,2,red,", "row 3001 has no label"),
        (b"1,2,red", "line 3002 has 3 cells"),
        (b"1,2,r\xe9d,a", "line 3002 is not UTF-8"),
        (b'1,2,red,"a', "line 3002: a quotation mark is amiss"),
    ],
)
def test_a_late_fault_is_placed_in_the_whole_file(tmp_path, cut, model, line, message):
    rows = b"".join(b"1,%d,red,a\r\n" % size for size in range(ROWS))
    path = tmp_path / "a.csv.gz"
    path.write_bytes(gzip.compress(b"time,size,colour,label\r\n" + rows + line + b"\r\n" + rows))
    cut(997)
    with pytest.raises(InputError, match=f"a.csv.gz: {message}"):
        evaluate(model, path)


@pytest.mark.parametrize("row", range(40, 44))
def test_a_fault_keeps_its_place_when_rows_are_held_out(tmp_path, row):
    rows = rows_of(60)
    rows[row - 1][1] = ""
    training, test = load_dataset(write(tmp_path / "a.csv", rows)).hold_out(0.5)
    for first, second in ((training, test), (test, training)):
        with pytest.raises(InputError, match=f"row {row}, column 'size'"):
            evaluate(train("wisard", first.rows(slice(2, None)), arity=6), second)


def test_a_column_is_warned_of_once(tmp_path, cut, model):
    path = write(tmp_path / "a.csv", [[1, 2, "red", "a"]] * ROWS + [[1, 2, "teal", "a"]] * ROWS)
    cut(1000)
    with pytest.warns(UserWarning, match="row 3001, column 'colour'") as caught:
        predict(model, path)
    assert len(caught) == 1


def write_sizes(path, sizes, delimiter):
    rows = [[1, size, "red", "a"] for size in sizes for _ in range(ROWS)]
    return write(path, rows, delimiter=delimiter)


@pytest.mark.parametrize("delimiter", ";\t")
@pytest.mark.parametrize("early", ["1.234", "1.000"])
def test_pieces_cannot_differ_in_their_decimal_mark(tmp_path, cut, model, delimiter, early):
    path = write_sizes(tmp_path / "a.csv", [1, early, 1, "1,5"], delimiter)
    cut(1000)
    with pytest.raises(InputError, match="--decimal"):
        predict(model, path)


def test_a_late_thousand_is_not_taken_for_one(tmp_path):
    path = write_sizes(tmp_path / "a.csv", [999, "1.000"], ";")
    with pytest.raises(InputError, match="--decimal"):
        load_dataset(path)
    assert load_dataset(path, decimal=",").features.column(1)[-1] == 1000


@pytest.mark.parametrize("mark", ".,")
def test_a_piece_settles_the_decimal_mark_for_later_ones(tmp_path, cut, model, mark):
    path = write_sizes(tmp_path / "a.csv", [1, f"1{mark}5", f"1{mark}250"], ";")
    cut(1000)
    assert rows_in(*load_pieces(path, model))[-1] == [1, 1.25, "red", "a"]


@pytest.mark.parametrize("order", "CF")
def test_an_npy_file_is_read_in_pieces(tmp_path, cut, order):
    rows = np.random.default_rng(0).normal(size=(ROWS, 5)).astype(">f4", order)
    model, path = train("wisard", (rows, rows[:, 0] > 0), arity=6), tmp_path / "a.npy"
    np.save(path, rows)
    cut(4096)
    assert len(list(load_pieces(path, model))) > 5
    assert predict(model, path).tolist() == model.predict(rows).tolist()
    rows[2500, 3] = np.nan
    np.save(path, rows)
    with pytest.raises(InputError, match="row 2501, column 4"):
        predict(model, path)


@pytest.mark.parametrize("suffix", [".csv", ".npy"])
def test_evaluating_takes_no_more_memory_for_more_rows(tmp_path, cut, monkeypatch, suffix):
    # Whether two threads peak together is chance.
    monkeypatch.setattr("numba.config.NUMBA_NUM_THREADS", 1)
    rows = np.random.default_rng(0).integers(4, size=(20_000, 5))
    model, path = train("wisard", rows, label=-1, arity=6), tmp_path / f"a{suffix}"
    save = np.save if suffix == ".npy" else partial(np.savetxt, fmt="%d", delimiter=",")
    cut(1 << 15 if suffix == ".csv" else 1 << 18)
    peaks = []
    for copies in (1, 1, 8):
        save(path, np.tile(rows, (copies, 1)))
        tracemalloc.start()
        assert evaluate(model, load_pieces(path, model, label=-1)).rows == copies * len(rows)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] - peaks[1] < 7 * len(rows)  # Not a byte for each added row.


@pytest.mark.parametrize("row", ['  "a", 1,"b, c",x', '"a",1,   "b, c",x'])
def test_any_padding_before_a_quotation_mark_is_dropped(tmp_path, row):
    (path := tmp_path / "a.csv").write_text("kind,n,words,label\n" + f"{row}\n" * 3)
    assert rows_in(load_dataset(path)) == [["a", 1, "b, c", "x"]] * 3


def test_an_open_file_is_refused(tmp_path, model):
    with write(tmp_path / "a.csv", rows_of(3)).open() as stream:
        for source in (stream, iter([]), iter(rows_of(3))):
            with pytest.raises(InputError, match="give a path"):
                predict(model, source)


def test_a_gap_among_sorted_labels_is_no_class(tmp_path, cut):
    rows = [[1, row % 40, "red", row // 1500] for row in range(ROWS)]
    model = train("wisard", write(tmp_path / "a.csv", rows), arity=2)
    rows[500][-1] = "NA"
    cut(1000)
    with pytest.raises(InputError, match="row 501 has no label"):
        evaluate(model, write(tmp_path / "a.csv", rows))

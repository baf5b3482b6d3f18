import csv
from pathlib import Path

import pytest

from shadows.errors import InputError
from spotlight.io.cells import flag, integer, number, numbers, text
from spotlight.io.tables import read_config, read_manifest, write_csv

KEYS = {"image": text, "light": numbers, "softness": number, "full_scene": flag}
ROWS = [{"image": "café.png", "light": (60.5, 35), "softness": 5.7}, {"image": "007", "full_scene": True}]


@pytest.fixture
def saved(tmp_path):
    def save(name, content, encoding="utf-8"):
        (tmp_path / name).write_bytes(content.encode(encoding))
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    ("name", "content", "lines"),
    [
        ("a.csv", 'image,light,softness,full_scene\ncafé.png,"60.5,35",5.7,\n007,,,true\n', [2, 3]),
        ("a.CSV", "\ufeffImage;LIGHT;Softness;Full scene\r\ncafé.png;60,5 35;5,7;\r\n;;;\r\n007;;;TRUE", [2, 4]),
        (
            "a.csv",
            'Spring, 2nd try\n\n,image, light ,softness,full-scene,\n,café.png, "60.5, 35", 5.7\n,007,,,yes',
            [4, 5],
        ),
        ("a.csv", "```csv\nimage,light,softness,full_scene\ncafé.png,60.5 35,5.7\n007,,,on\n```\n", [3, 4]),
        ("a.tsv", "image\tlight\tsoftness\tfull_scene\rcafé.png\t60.5,35\t5.7\r007\t\t\t1\r", [2, 3]),
        ("a.yaml", "- image: café.png\n  light: [60.5, 35]\n  softness: 5,7\n- {Image: 007, full-scene: on}", [1, 4]),
    ],
)
def test_manifests_as_people_save_them(saved, name, content, lines):
    rows = read_manifest(saved(name, content), KEYS)
    assert [row.values for row in rows] == ROWS
    assert [row.line for row in rows] == lines


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "image,sofness\na,1", "line 1: 'sofness' .* Did you mean 'softness'"),
        ("a.csv", "image,Image\na,b", "given twice"),
        ("a.csv", "image,light\na,60,35", "line 2: '35' .* quotes"),
        ("a.csv", 'image,light\na,"60,35\nb,1', "line 2 is not valid CSV"),
        ("a.csv", "image;softness\n\na;soft", "line 3: softness cannot be 'soft'"),
        ("a.csv", "image;softness\na;1,250", "decimals or thousands"),
        ("a.csv", "image\n", "no entries"),
        ("a.xlsx", "PK", "Save it as CSV"),
        ("a.yaml", "image: a", "not a list"),
        ("a.yaml", "- image:\xa0a\n  light: 1", "no-break spaces"),
        ("a.yaml", "- image: a\n- imag: b", "line 2: .* Did you mean 'image'"),
        ("a.yaml", "- image: a\n  image: b", "given twice"),
        ("a.yaml", "- image: a\n\tlight: 1", "line 2 is not valid YAML"),
    ],
)
def test_mistakes_name_the_line_and_the_fix(saved, name, content, message):
    with pytest.raises(InputError, match=message):
        read_manifest(saved(name, content), KEYS)


def test_another_encoding_is_named(saved):
    with pytest.raises(InputError, match="not UTF-8"):
        read_manifest(saved("a.csv", "image\ncafé.png", "cp1252"), KEYS)


def test_paths_are_relative_to_the_table(saved, tmp_path):
    (row,) = read_manifest(saved("a.csv", "image\nshoes\\a.png"), {"image": Path})
    assert row.values == {"image": tmp_path / "shoes" / "a.png"}


def test_yaml_entries_can_share_options(saved):
    rows = read_manifest(saved("a.yaml", "- &a {image: a, softness: 2}\n- &b {<<: *a, image: b}\n- {<<: *b}"), KEYS)
    assert [row.values for row in rows] == [{"image": name, "softness": 2} for name in "abb"]


def test_a_config_with_plain_keys_keeps_yamls_types(saved):
    path = saved("a.yaml", "\ufeffLearning-Rate: 1e-3\r\nseed: 010\r\nat: [0.5, 1]\r\nlight: -45,30\r\nmask:\r\n")
    config = read_config(path, ["learning_rate", "seed", "at", "light", "mask"])
    assert config == {"learning_rate": 0.001, "seed": 10, "at": [0.5, 1], "light": "-45,30"}


@pytest.mark.parametrize(
    ("convert", "written", "value"),
    [
        (number, "80%", 0.8),
        (number, "−45°", -45),
        (number, "0,125", 0.125),
        (numbers, "６０，３５．５", (60, 35.5)),
        (integer, "4,0", 4),
        (numbers, "-45,30", (-45, 30)),
        (numbers, "(0,5; 0,8)", (0.5, 0.8)),
        (numbers, "0,5, 0,8", (0.5, 0.8)),
        (numbers, "1,2, 0.5", (1, 2, 0.5)),
        (numbers, "0.5 ,2,3", (0.5, 2, 3)),
        (numbers, "-120,-45, 45", (-120, -45, 45)),
        (numbers, "1,2,3 4", (1, 2, 3, 4)),
    ],
)
def test_cells(convert, written, value):
    assert convert(written) == value


@pytest.mark.parametrize(
    ("convert", "written"), [(number, "nan"), (integer, "1.000"), (integer, "2.5"), (flag, "maybe")]
)
def test_doubtful_cells_are_refused(convert, written):
    with pytest.raises(ValueError, match="Write"):
        convert(written)


@pytest.mark.parametrize("written", ["1,2, 3", "1, 2,3", "1,2 0.5"])
def test_commas_with_two_readings_are_refused(written):
    with pytest.raises(ValueError, match="could mark decimals"):
        numbers(written)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'SKU,image,Remarks,#Light meter\n7,a,"too dark, redo",\n,,a remark alone,'),
        ("a.yaml", "- {SKU: 7, image: a, Remarks: [too dark], '#Light meter': 3}"),
    ],
)
def test_remarks_are_named_and_passed_over(saved, caplog, name, content):
    assert [row.values for row in read_manifest(saved(name, content), KEYS, remarks=True)] == [{"image": "a"}]
    assert "'SKU', 'Remarks'" in caplog.text


@pytest.mark.parametrize("title", ["sofness", "Softness (°)", "lihgt", "Lights", "light direction", "fullscene"])
def test_a_near_miss_is_no_remark(saved, title):
    with pytest.raises(InputError, match="Did you mean"):
        read_manifest(saved("a.csv", f"image,{title}\na,1"), KEYS, remarks=True)


@pytest.mark.parametrize(("first", "nested"), [("[1, 2]", "[{}]"), ("{softness: 1}", "{{<<: [{}]}}")])
def test_nested_aliases_are_refused_before_they_are_written_out(saved, first, nested):
    levels = [f"&a{level + 1} " + nested.format(", ".join([f"*a{level}"] * 9)) for level in range(12)]
    with pytest.raises(InputError, match="aliases that stand for over"):
        read_config(saved("a.yaml", f"light: [&a0 {first}, {', '.join(levels)}]"), KEYS)


def test_written_text_stays_text_and_reads_back(tmp_path):
    risky = ["=1+1", "-45,30", "@a", "+1", "007", "1e5", "3-4", "TRUE", "Mar-1", "'quoted"]
    plain = ['café, "b".png', "1.png", "marble"]
    path = write_csv(tmp_path / "a.csv", [{"image": name, "softness": -1.5} for name in risky + plain])
    with path.open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file))[1:] == [[name, "-1.5"] for name in [f"'{name}" for name in risky] + plain]
    assert [row.values["image"] for row in read_manifest(path, KEYS)] == risky + plain

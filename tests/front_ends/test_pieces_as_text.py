from pathlib import Path

import pytest

from spotlight import Insert, relight
from spotlight.text.pieces import pieces

TABLE, VASE = Insert(Path("a table.glb"), at=(0.45, 0.9), height=0.45), Insert(Path("vase.png"), size=0.2)


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("C:\\chairs\\a+b.glb", Path("C:\\chairs\\a+b.glb")),
        ("a table.glb:at=0.45,0.9:height=0.45 + vase.png:size=20%", (TABLE, VASE)),
        ("a table.glb : At = 0,45 0,9 : height = 0,45\nvase.png:size=0.2", (TABLE, VASE)),
        ([{"source": "a table.glb", "at": ["0.45", "0.9"], "height": "0.45"}, "vase.png:size=0.2"], (TABLE, VASE)),
        ("a.glb:yaw=+30+2.glb", (Insert(Path("a.glb"), yaw=30), Insert(Path("2.glb")))),
    ],
)
def test_pieces_as_people_write_them(written, read):
    assert pieces(written) == read


@pytest.mark.parametrize(
    ("written", "words"),
    [("a.glb:heigth=1", "no 'heigth'"), ([{"height": "1"}], "source"), ("a.glb:size=1:size=2", "twice"), ([], "one")],
)
def test_a_faulty_piece_is_named(written, words):
    with pytest.raises(ValueError, match=words):
        pieces(written)


def test_flags_configs_and_manifests_list_pieces(here, spotlight):
    listed = [Insert("teapot.glb", at=(0.3, 0.8), height=0.3), Insert("cutout.png", at=(0.7, 0.9), size=0.2)]
    wanted = relight("room.png", (60, 35), insert=listed, flat_ground=True).save("wanted.png").read_bytes()
    first, second = "teapot.glb:at=0.3,0.8:height=0.3", "cutout.png:at=0.7,0.9:size=0.2"
    Path("plans").mkdir()
    Path("plans/a.yaml").write_text(f"insert:\n- {{source: ../teapot.glb, at: [0.3, 0.8], height: 0.3}}\n- ../{second}")
    Path("plans/a.csv").write_text(f'image,insert\n../room.png,"..\\{first} + ../{second}"')
    common = "--light 60,35 --flat-ground -o"
    spotlight(f"relight room.png --insert {first} --insert {second} {common} flags.png")
    run = spotlight(f"relight room.png --config plans/a.yaml {common} config.png")
    spotlight(f"batch plans/a.csv {common} out")
    assert all(Path(name).read_bytes() == wanted for name in ("flags.png", "config.png", "out/room.png"))
    assert run.err.count("camera_height") == 1

    before = Path("out/room.png").read_bytes()
    Path("cutout.png").write_bytes(relight("cutout.png", (0, 40), flat_ground=True).save("new.png").read_bytes())
    spotlight(f"batch plans/a.csv {common} out")
    assert Path("out/room.png").read_bytes() != before

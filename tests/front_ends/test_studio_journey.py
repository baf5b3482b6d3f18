"""The studio's tools as a person uses them, in Chromium."""

import re
from pathlib import Path

import numpy as np
import pytest
import trimesh
from PIL import Image

from spotlight import sample
from spotlight.preparation import selection
from spotlight.sample.files import write_sample
from spotlight.studio import uploads


def angles(page):
    return tuple(int(page.get_by_label(name).input_value()) for name in ("Azimuth", "Elevation"))


def test_from_the_sample_to_a_drawn_shadow(person, page, monkeypatch):
    monkeypatch.setattr(uploads, "write_sample", lambda folder: write_sample(folder, sample.WIDTH // 2))
    person.press("Try the sample")
    person.waits_for("--light -55,35 ")
    before = person.sees("sample")

    renders = []
    page.on("request", lambda request: renders.append(request) if "/render" in request.url else None)
    page.mouse.move(*person.place(0.3, 0.5))
    page.mouse.down()
    page.evaluate("""() => {
        const stage = document.getElementById("stage"), { left, top, width, height } = stage.getBoundingClientRect();
        for (let step = 1; step <= 50; step++) stage.dispatchEvent(
            new PointerEvent("pointermove", {clientX: left + width * (0.3 + step / 100), clientY: top + height * 0.7}));
    }""")
    person.waits_for("--light 7", quality="preview")
    assert len(renders) == 2  # the first position and the last
    person.glances("dragging")
    page.mouse.up()
    person.waits_for("--light 7")
    after = person.sees("released")
    left, right = np.s_[72:78, 20:40], np.s_[68:74, 88:104]
    assert after[left].mean() < before[left].mean() - 10 and after[right].mean() > before[right].mean() + 10

    person.press("+ Add")
    page.get_by_label("Softness").fill("20")
    page.get_by_label("Colour").fill("#ff8000")
    page.get_by_label("Gamma").fill("3")
    assert ":softness=20:color=1,0.2159,0" in person.waits_for("--gamma 3")
    person.glances("two-lights")

    person.press("Before / after")
    person.drag((0.5, 0.5), (0.9, 0.5))
    assert person.sees("compare")[55, 50] > after[55, 50] + 20  # the wall, where the teapot now is

    person.press("Draw shadow")
    person.drag((0.55, 0.8), (0.8, 0.93))
    person.waits_for("--shadow shadow.png")
    assert -170 < angles(page)[0] < -90
    person.glances("drawn")
    person.press("Clear drawing")

    person.press("Light")
    for view in ("shadow", "negative_shadow", "albedo", "shading", "normals", "depth", "mask"):
        page.select_option("#view", view)
        person.waits_for("--light")
    shown = person.sees("mask")
    assert shown[60, 64] > 250 and shown[5, 64] < 5


def test_an_inserted_model_is_moved_resized_stood_up_and_downloaded(person, page):
    Path("room.png").rename(room := "my room's <b>.png")
    person.opens(room, insert="teapot.glb")
    person.waits_for("--insert teapot.glb")
    assert page.inner_text("#file-name") == f"{room} · 128 × 96"
    first = page.locator("#box").bounding_box()
    person.drag((0.5, 0.7), (0.35, 0.7))
    person.waits_for("--at 0.3")
    page.drag_and_drop("#handle", "#stage", target_position={"x": 500, "y": 150})
    page.get_by_label("Turn").fill("30")
    person.waits_for("--yaw 30")
    assert page.locator("#box").bounding_box()["height"] > 1.2 * first["height"]
    person.glances("object")
    page.get_by_label("Stand it up").check()
    assert person.waits_for("--up z") == person.checks_the_command()


def test_only_what_the_user_set_of_a_light_is_sent(person, page):
    person.opens("room.png", insert="teapot.glb")
    assert "--light -55,35 " in person.waits_for("--insert")
    softness, label = page.get_by_label("Softness"), page.locator("label", has_text="Softness")
    found = softness.input_value()
    assert float(found) > 0 and f"auto · {found}°" in label.inner_text()
    softness.fill("30")
    softness.fill("5.7")  # the usual value, but now on purpose
    person.waits_for("--light -55,35:softness=5.7 ")
    page.get_by_label("Match the photo's light").check()
    person.waits_for("--light match --softness 5.7")
    assert angles(page) != (-55, 35)
    person.checks_the_command()
    page.get_by_label("Match the photo's light").uncheck()
    label.get_by_role("button", name="Reset").click()
    person.waits_for("--light -55,35 ")
    assert softness.input_value() == found


def test_a_drawing_stays_until_it_is_cleared_and_gives_the_light_back(person, page):
    person.opens("room.png", insert="teapot.glb")
    person.waits_for("--insert")
    person.press("Draw shadow")
    person.drag((0.3, 0.85))
    person.waits_for("--shadow")
    assert page.locator("#error").is_hidden()
    person.drag((0.45, 0.8), (0.2, 0.75))
    person.drag((0.45, 0.85), (0.15, 0.95))
    person.waits_for("--shadow")
    drawing = np.asarray(Image.open(person.downloads("Save drawing").rename("shadow.png")).convert("L"))
    assert all(drawing[int(y * 600), int(x * 800)] == 255 for x, y in ((0.3, 0.85), (0.2, 0.75), (0.15, 0.95)))
    assert angles(page)[0] > 0

    person.press("Light")
    person.drag((0.8, 0.3))
    person.is_told("Clear it")
    assert page.get_by_label("Azimuth").is_disabled() and page.get_by_role("button", name="+ Add").is_disabled()
    page.get_by_label("Strength").fill("0.5")
    assert "--shadow shadow.png" in person.waits_for("--strength 0.5")
    person.checks_the_command()
    page.get_by_label("Size").fill("0.25")
    assert "--shadow shadow.png" in person.waits_for("--size 0.25")
    person.press("Clear drawing")
    person.waits_for("--light -55,35:strength=0.5")
    assert angles(page) == (-55, 35)


@pytest.fixture
def halves(here, monkeypatch):
    """In place of the segmenter: a click takes the half of the teapot that it is on, and a box what is in it."""
    teapot, asked = np.asarray(Image.open("mask.png").convert("L"), np.float32) / 255, []

    def find_object(picture, device, point, box, *rest):
        asked.append(point or box)
        left, top, right, bottom = box or ((0, 0, 0.5, 1) if point[0] < 0.5 else (0.5, 0, 1, 1))
        part, inside = (
            np.zeros_like(teapot),
            np.s_[round(96 * top) : round(96 * bottom), round(128 * left) : round(128 * right)],
        )
        part[inside] = teapot[inside]
        return part, ("Part of the object's outline is unsure. Check it, or pass a mask.",)

    monkeypatch.setattr(selection, "find_object", find_object)
    return teapot, asked


def test_clicks_and_boxes_add_to_the_selection_and_subtract(person, page, halves):
    def outlined(name):
        page.locator("#outline").wait_for()
        return person.sees(name)

    teapot, asked = halves
    person.opens("photo.png")
    bare = person.sees("photo")
    person.drag((0.45, 0.6))
    person.waits_for("--point 0.45,0.6")
    assert page.inner_text("#doubts").endswith("unsure. Check it with the Object tool, or use a mask.")
    half = outlined("half")
    assert half[5, 5] < 0.8 * bare[5, 5] and page.get_attribute("#stage", "data-tool") == "object"

    person.drag((0.55, 0.6))
    person.waits_for("--mask selection.png")
    assert outlined("whole")[55:60, 70:76].mean() > 1.2 * half[55:60, 70:76].mean()
    person.press("Subtract")
    person.drag((0.2, 0.2), (0.8, 0.45))
    person.waits_for("--mask selection.png")
    outlined("subtracted")
    saved = np.asarray(Image.open(person.downloads("Save selection").rename("selection.png")).convert("L")) > 127
    assert not saved[:43].any() and teapot[:43].any() and np.mean(saved[46:] != (teapot[46:] > 0.5)) < 0.01
    assert len(asked) == 3  # each was segmented once
    person.checks_the_command()

    person.drag((0.02, 0.02), (0.98, 0.98))
    person.is_told("nothing selected")
    page.get_by_label("Elevation").fill("60")
    page.locator("#stage[data-tool=light]").wait_for()
    person.press("Clear object")
    page.get_by_text("Click the object").wait_for()


def test_a_cutout_opens_with_its_whole_shadow_and_goes_on_white(person, page):
    cutout = Image.open("cutout.png")
    cutout.crop(cutout.getbbox()).save("tight.png")
    person.opens("tight.png")
    person.waits_for("--pad auto")
    person.glances("cutout")
    alpha = np.asarray(Image.open(person.downloads("Download")))[..., 3]
    assert max(alpha[:, -4:].max(), alpha[:4].max()) < 8 and np.mean((alpha > 60) & (alpha < 200)) > 0.01
    person.press("White")
    page.select_option("#format", "psd")
    person.waits_for("--backdrop white")
    assert person.checks_the_command().endswith("-o tight_relit.psd")
    assert Image.open("tight_relit.psd").convert("RGB").getpixel((0, 0)) == (255, 255, 255)
    page.select_option("#format", "jpg")
    best = person.downloads("Download").stat().st_size
    page.get_by_label("Quality").fill("40")
    page.keyboard.press("Enter")
    person.waits_for("--quality 40")
    person.glances("white")
    person.checks_the_command()
    assert Path("tight_relit.jpg").stat().st_size < 0.7 * best


def test_a_frame_that_grows_holds_still_while_the_light_is_dragged(person, page):
    person.opens("cutout.png")
    person.waits_for("--pad auto")
    stage, lamp = (page.locator(name).bounding_box() for name in ("#stage", ".lamp"))
    page.mouse.move(lamp["x"] + 16, lamp["y"] + 16)
    page.mouse.down()
    page.mouse.move(*person.place(0.95, 0.6), steps=3)
    person.waits_for(re.compile(r"--light \d+,5 "), quality="preview")
    assert page.locator("#stage").bounding_box() == stage
    assert page.evaluate("picture.naturalWidth / picture.naturalHeight") == pytest.approx(
        stage["width"] / stage["height"], rel=0.02
    )
    person.glances("growing")
    page.mouse.up()
    person.waits_for()
    assert page.locator("#stage").bounding_box()["height"] < 0.8 * stage["height"]  # wider, for the long shadow
    person.press("Draw shadow")
    person.drag((0.7, 0.75), (0.6, 0.8))
    person.waits_for("--pad 0.5")
    person.downloads("Save drawing").rename("shadow.png")
    person.checks_the_command()


def test_a_photo_goes_onto_a_canvas_and_back(person, page):
    person.drops("photo.png", "mask.png")
    plain = person.waits_for("--mask")
    person.press("White")
    page.get_by_label("Canvas").fill("large")
    page.keyboard.press("Enter")
    person.is_told("Canvas cannot be 'large'")
    page.get_by_label("Canvas").fill("240x200")
    page.keyboard.press("Enter")
    page.get_by_label("Fill").fill("0.6")
    page.get_by_label("Amount").fill("0.5")
    page.get_by_label("Reflection").fill("0.4")
    page.get_by_label("Stance").select_option("floating")
    command = person.waits_for("--stance floating")
    assert "--backdrop white --canvas 240x200 --fill 0.6 --amount 0.5 --reflection 0.4" in command
    person.checks_the_command()
    made = Image.open("photo_relit.png")
    assert made.size == (240, 200) and made.getpixel((0, 0)) == (255, 255, 255)
    person.glances("canvas")

    with page.expect_response("**/api/outline?*"):
        person.press("Before / after")
    page.wait_for_function("() => original.style.width !== '100%'")
    teapot = np.ptp(np.nonzero(np.asarray(Image.open("mask.png").convert("L")) > 127)[1]) / 128
    widths = [page.locator(name).bounding_box()["width"] for name in ("#original", "#stage")]
    assert teapot * widths[0] == pytest.approx(0.6 * widths[1], rel=0.06)
    person.glances("canvas-compared")

    person.press("Photo")
    assert person.waits_for("35 --flat-ground --amount") == plain.replace(
        " -o", " --amount 0.5 --reflection 0.4 --stance floating -o"
    )


def test_a_lamp_at_the_picture_s_edge_does_not_jump_when_touched(person, page):
    person.opens("room.png")
    person.drops("teapot.glb", at=(0.8, 0.95))
    person.waits_for("--insert")
    person.press("Light")
    page.get_by_label("Azimuth").fill("40")
    page.get_by_label("Elevation").fill("10")
    person.waits_for("--light 40,10")
    lamp = page.locator(".lamp").bounding_box()
    page.mouse.move(lamp["x"] + 6, lamp["y"] + 12)
    page.mouse.down()
    page.mouse.move(lamp["x"] + 1, lamp["y"] + 10)
    page.mouse.up()
    moved = tuple(map(int, re.search(r"--light (\d+),(\d+)", person.waits_for()).groups()))
    assert moved != (40, 10) and moved == pytest.approx((40, 10), abs=3)


def test_open_cannot_be_pressed_before_it_works(studio, page):
    held = []
    page.route("**/api/setup", lambda route: held.append(route))
    with page.expect_request("**/api/setup"):
        page.goto(studio, wait_until="commit")
    assert page.get_by_role("button", name="Open…").is_disabled()
    held[0].continue_()
    with page.expect_file_chooser():
        page.get_by_role("button", name="Open…").click()


def test_several_pieces_are_added_stacked_chosen_and_removed(person, page):
    trimesh.creation.box((1.2, 0.45, 0.8)).export("table.glb")
    person.opens("room.png")
    person.drops("table.glb", at=(0.4, 0.85))
    person.waits_for("--height 0.45")
    person.drops("teapot.glb", at=(0.85, 0.9))
    person.waits_for("--insert teapot.glb:at=0.8")
    page.get_by_label("Height, in metres").fill("0.2")
    page.get_by_label("Camera height").fill("1.4")
    page.keyboard.press("Enter")
    assert ":height=0.2 " in person.waits_for("--camera-height 1.4")
    on_the_floor = page.locator("#box").bounding_box()
    person.drag((0.85, 0.87), (0.42, 0.63))
    person.waits_for("--insert teapot.glb:at=0.4")
    # On the floor it would be further away there, and far smaller.
    assert page.locator("#box").bounding_box()["width"] > 0.8 * on_the_floor["width"]
    assert page.locator("#doubts").is_hidden()
    person.glances("pieces")
    person.checks_the_command()

    person.drag((0.3, 0.85))
    assert page.get_by_role("button", name="1 table.glb").get_attribute("aria-pressed") == "true"
    page.get_by_label("Turn").fill("20")
    both = person.waits_for(":height=0.45:yaw=20")
    person.press("Remove piece")
    assert "table" not in person.waits_for("--insert teapot.glb --at")
    person.press("Undo")
    assert person.waits_for("table.glb") == both

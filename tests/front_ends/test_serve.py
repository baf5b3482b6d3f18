import gc
import io
import json
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2
import numpy as np
import pytest
import trimesh
from PIL import Image

from spotlight import Scene
from spotlight.io import Picture, write_picture
from spotlight.server import app
from spotlight.server.worker import Worker
from spotlight.serving import scenes
from spotlight.serving.fields import FIELDS, OWNERS, spelling


class Service:
    def __init__(self, served, folder, queue=8, token=None):
        self.worker, self.folder = Worker({"flat_ground": True}, megapixels=0.1), folder
        self.address = served(app.make_app(folder, self.worker, queue, token))
        self.client = httpx2.Client(base_url=self.address, timeout=60, trust_env=False)

    def post(self, *fields, headers=None, **named):
        """A Path is sent as a file, and so is a pair of a name and bytes."""
        parts = [
            (name, (str(value), value.read_bytes()) if isinstance(value, Path) else value)
            for name, value in (*fields, *named.items())
        ]
        parts = [(name, (None, value) if isinstance(value, str) else value) for name, value in parts]
        return self.client.post("/relight", files=parts, headers=headers)

    def wait_for(self, requests):
        deadline = time.monotonic() + 30
        while self.client.get("/health").json()["requests"] != requests:
            assert time.monotonic() < deadline
            time.sleep(0.01)


@pytest.fixture
def start(here, served, tmp_path_factory):
    return lambda **settings: Service(served, tmp_path_factory.mktemp("requests"), **settings)


@pytest.fixture
def service(start):
    return start()


CUTOUT = {"image": Path("cutout.png"), "light": "60,35"}


def test_it_answers_with_the_command_s_own_file(service, spotlight):
    fields = {"image": Path("room.png"), "insert": Path("teapot.glb"), "depth": Path("maps.npz"), "at": "0.4, 0.8"}
    lights = ("light", "60,35:softness=2"), ("light-dir", "-70,20")
    reply = service.post(*lights, ("--full-scene", ""), config="softbox", format="JPEG", **fields)
    spotlight(
        "relight room.png --insert teapot.glb --depth maps.npz --at 0.4,0.8 --light 60,35:softness=2 --light -70,20 "
        "--full-scene --config softbox --flat-ground -o lit.jpg"
    )
    assert reply.headers["Content-Type"] == "image/jpeg" and reply.content == Path("lit.jpg").read_bytes()
    first, second = json.loads(reply.headers["X-SpotLight-Lights"])
    assert (first["softness"], second["azimuth"]) == (2, -70)
    assert isinstance(json.loads(reply.headers["X-SpotLight-Doubts"]), list)
    assert not list(service.folder.iterdir())


def test_formats_and_a_panorama(service):
    assert service.post(**CUTOUT, format="psd").content.startswith(b"8BPS")
    small, large = (service.post(**CUTOUT, format="jpg", quality=quality).content for quality in ("30", "98"))
    assert len(small) < 0.6 * len(large)
    sky = np.full((32, 64, 3), 0.2, np.float32)
    sky[8, 20] = 500
    reply = service.post(image=Path("cutout.png"), light=write_picture(Picture.from_linear(sky), "sky.exr"))
    assert json.loads(reply.headers["X-SpotLight-Lights"])[0]["elevation"] == pytest.approx(42, abs=4)


def test_a_photo_goes_onto_a_canvas_by_a_preset(service):
    reply = service.post(image=Path("photo.png"), mask=Path("mask.png"), config="marketplace", canvas="200x160")
    listing = Image.open(io.BytesIO(reply.content))
    assert listing.size == (200, 160) and listing.getpixel((0, 0)) == (255, 255, 255)


def test_a_repeated_picture_is_not_prepared_again_and_a_changed_one_is(service):
    def how(**fields):
        return service.post(**CUTOUT | fields).headers["X-SpotLight-Scene"]

    Image.open("cutout.png").rotate(180).save(turned := io.BytesIO(), "png")
    assert how() == "prepared"
    assert how(light="-20,50", image=("renamed.png", Path("cutout.png").read_bytes())) == "reused"
    assert how(image=("cutout.png", turned.getvalue())) == how(pad="0.1") == "prepared"


def test_bad_input_gets_one_line(service):
    Image.new("RGB", (400, 400)).save("large.png")
    cases = [
        ({"image": ("notes.png", b"words")}, "notes.png is"),
        ({"image": ("", b"")}, "Send"),
        ({"image": Path("large.png")}, "large.png is 400×400, over"),
        ({"canvas": "9000x9000"}, "The result is 9000×9000, over"),
        ({"pad": "2"}, "The result is 640×608, over"),
        ({"light": ""}, "No light"),
        ({"light": "left"}, "light cannot be 'left'"),
        ({"gamma": "99"}, "gamma is 99"),
        ({"gamma": Path("mask.png")}, "gamma is a file"),
        ({"gama": "2"}, "Did you mean gamma?"),
        ({"format": "gif"}, "format cannot be"),
        ({"format": "jpg", "bits": "16"}, "cannot hold bits=16"),
        ({"image": Path("room.png"), "insert": Path("photo.png")}, "photo.png has no transparency"),
    ]
    for fields, words in cases:
        reply = service.post(**CUTOUT | fields)
        assert reply.status_code == 400 and words in reply.json()["detail"]
        assert "\n" not in reply.json()["detail"] and str(service.folder) not in reply.text
    assert "twice" in service.post(("pad", "0.1"), **CUTOUT, pad="0.2").json()["detail"]
    assert service.client.post("/relight", json={"light": "60,35"}).status_code == 400
    broken = {"Content-Type": "multipart/form-data; boundary=x"}
    assert service.client.post("/relight", content=b"words", headers=broken).status_code == 400
    assert service.post(**CUTOUT).status_code == 200 and not list(service.folder.iterdir())


def test_a_request_names_no_path_model_or_url(service, here):
    named = dict.fromkeys(("image", "mask", "insert", "light", "config", "output", "layers"), str(here / "mask.png"))
    cases = [*named.items(), ("image", f"{service.address}/health"), ("config", "paper-zerocomp")]
    for name, value in (*cases, *((name, "a/b") for name in OWNERS)):
        assert service.post(**CUTOUT | {name: value}).status_code == 400, name
    assert {"depth_model", "weights", "base_model", "backbone", "estimator", "device"} <= OWNERS.keys()
    assert (
        service.post(**CUTOUT | {"image": ("../../../escaped.png", Path("cutout.png").read_bytes())}).status_code == 200
    )
    assert not list(service.folder.parent.rglob("escaped.png"))


def test_a_model_reads_its_side_files_and_no_other(service, here):
    files = trimesh.exchange.gltf.export_gltf(trimesh.Scene(trimesh.creation.box()), merge_buffers=True)
    header = json.loads(files.pop("model.gltf"))
    ((name, data),) = files.items()
    (here / name).write_bytes(data)
    (service.folder / name).write_bytes(data)

    def post(uri, *fields):
        header["buffers"][0]["uri"] = uri
        model = "box.gltf", json.dumps(header).encode()
        return service.post(*fields, image=Path("room.png"), light="60,35", insert=model)

    assert post(name, ("side-file", (name, data))).status_code == 200
    for uri in (name, str(here / name), (here / name).as_uri(), f"../../{name}"):
        assert post(uri).status_code == 400


def test_the_description_lists_every_field(service):
    operation = service.client.get("/openapi.json").json()["paths"]["/relight"]["post"]
    fields = operation["requestBody"]["content"]["multipart/form-data"]["schema"]["properties"]
    assert fields.keys() == {
        *map(spelling, FIELDS),
        "image",
        "piece",
        "side-file",
        "config",
        "format",
        "bits",
        "quality",
    }
    assert fields["mask"]["format"] == "binary" and fields["up"]["enum"] == ["y", "z"]
    assert fields["flat-ground"]["type"] == "boolean" and "503" in operation["responses"]


def test_a_full_queue_answers_503_and_a_client_that_left_is_skipped(start):
    service, gate, asked = start(queue=1), threading.Event(), []
    answer = service.worker.answer

    def held(image, values):
        asked.append(values["seed"])
        gate.wait(30)
        return answer(image, values)

    service.worker.answer = held
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(service.post, **CUTOUT, seed="1")
        service.wait_for(1)
        with pytest.raises(httpx2.ReadTimeout):
            files = {"image": Path("cutout.png").read_bytes()}
            service.client.post("/relight", files=files, data={"light": "60,35", "seed": "2"}, timeout=0.5)
        service.wait_for(2)
        refused = service.post(**CUTOUT, seed="3")
        gate.set()
    assert (refused.status_code, refused.headers["Retry-After"], first.result().status_code) == (503, "1", 200)
    service.wait_for(0)
    assert service.post(**CUTOUT, seed="4").status_code == 200 and asked == [1, 4]


def test_a_stalled_upload_gives_up_its_place(service, monkeypatch):
    monkeypatch.setattr(app, "UPLOAD_SECONDS", 0.1)
    with socket.create_connection((app.LOOPBACK, service.client.base_url.port)) as stalled:
        headers = "Host: localhost\r\nContent-Length: 99\r\nContent-Type: multipart/form-data; boundary=x"
        stalled.sendall(f"POST /relight HTTP/1.1\r\n{headers}\r\n\r\n".encode())
        assert b" 408 " in stalled.recv(99)
    service.wait_for(0)


def test_eight_clients_each_get_their_own_picture_and_few_scenes_stay(service, monkeypatch):
    def scenes_alive():
        gc.collect()
        return sum(type(each) is Scene for each in gc.get_objects())

    def ask(number):
        return service.post(**CUTOUT | {"light": f"{40 * number},35", "pad": str(number % 4 / 20)}).raise_for_status()

    monkeypatch.setattr(scenes, "MOST_SCENES", 2)
    before, alone = scenes_alive(), [ask(number).content for number in range(8)]
    with ThreadPoolExecutor(8) as pool:
        assert [reply.content for reply in pool.map(ask, range(8))] == alone
    assert len(set(alone)) == 8 and scenes_alive() <= before + 2


def test_without_a_token_only_this_computer_is_answered(service, spotlight, monkeypatch):
    assert service.post(**CUTOUT, headers={"Origin": "http://other.example"}).status_code == 403
    assert service.post(**CUTOUT, headers={"Host": "other.example"}).status_code == 400
    monkeypatch.delenv("SPOTLIGHT_TOKEN", raising=False)
    monkeypatch.setattr(app, "listen", lambda host, port: pytest.fail("It would have listened"))
    for host in ("0.0.0.0", "::", ""):
        assert "needs a token" in spotlight("serve --host", host).err


def test_the_token_is_needed_for_all_but_health(start):
    service = start(token="sesame")
    for wrong in ({}, {"Authorization": "Bearer sesam"}, {"Authorization": "Bearer sésame".encode()}):
        assert service.post(**CUTOUT, headers=wrong).status_code == 401
    assert service.post(**CUTOUT, headers={"Authorization": "Bearer sesame", "Host": "relight"}).status_code == 200
    assert service.client.get("/health").json() == {"status": "ok", "requests": 0, "capacity": 9}


def test_the_command_warms_up_before_it_answers(spotlight, monkeypatch):
    steps, warm_up = [], Worker.warm_up
    monkeypatch.setattr(Worker, "warm_up", lambda self: steps.append(warm_up(self) or self.defaults))
    monkeypatch.setattr(app, "run", lambda app, listener: steps.append(listener.getsockname()[0]))
    assert spotlight("serve --port 0 --flat-ground").out.startswith("Serving at http://127.0.0.1:")
    assert steps == [{"flat_ground": True}, "127.0.0.1"]


def test_a_room_is_kept_while_its_pieces_change(service, spotlight):
    def furnished(*places):
        files = ("insert", Path("teapot.glb")), ("insert", Path("cutout.png"))
        return service.post(*files, *(("piece", each) for each in places), image=Path("room.png"), light="60,35")

    assert furnished("at=0.3,0.8:size=0.3", "").headers["X-SpotLight-Scene"] == "prepared"
    moved = furnished("at=0.3,0.9:size=0.3", "at=0.7,0.8")
    pieces = "--insert teapot.glb:at=0.3,0.9:size=0.3 --insert cutout.png:at=0.7,0.8"
    spotlight(f"relight room.png {pieces} --light 60,35 --flat-ground -o lit.png")
    assert moved.headers["X-SpotLight-Scene"] == "furnished" and moved.content == Path("lit.png").read_bytes()
    assert "one piece for each insert" in furnished("at=0.3,0.8").json()["detail"]


def test_a_model_that_cannot_be_loaded_is_not_the_client_s_fault(service, here):
    service.worker.defaults = {"depth_model": str(here)}
    reply = service.post(image=Path("room.png"), insert=Path("teapot.glb"), light="60,35")
    assert reply.status_code == 500 and reply.json()["detail"].startswith("Could not load")

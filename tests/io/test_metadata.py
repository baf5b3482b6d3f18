import io
import math
import struct
import zlib
from xml.etree import ElementTree

import imagecodecs
import numpy as np
import OpenEXR
import pillow_heif
import pytest
import tifffile
from PIL import Image, PngImagePlugin
from PIL.ExifTags import GPS, IFD
from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import IFDRational
from psd_tools import PSDImage
from psd_tools.constants import Resource

from shadows.errors import InputError
from spotlight.io import Picture, encode_picture, read_picture, write_layers

OWNER = "© 2026 Müller & Söhne"
ADOBE_GREEN = (-0.3983, 1.0, -0.0429)  # in linear sRGB, from the two standards' matrices
P3_RED = (1.225, -0.042, -0.02)


def xmp(attributes="", elements=""):
    return f"""<?xpacket begin="" id="W5M0MpCehiHzreSzNTczkc9d"?><x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description rdf:about=""
 xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:e="http://ns.adobe.com/exif/1.0/"
 xmlns:tiff="http://ns.adobe.com/tiff/1.0/" xmlns:xmp="http://ns.adobe.com/xap/1.0/"
 xmlns:photoshop="http://ns.adobe.com/photoshop/1.0/" xmlns:ext="http://iptc.org/std/Iptc4xmpExt/2008-02-29/"
 xmlns:dji="http://www.dji.com/drone-dji/1.0/" xmlns:crs="http://ns.adobe.com/camera-raw-settings/1.0/"
 {attributes}><dc:rights><rdf:Alt><rdf:li xml:lang="x-default">© Müller</rdf:li></rdf:Alt></dc:rights>{elements}
</rdf:Description></rdf:RDF></x:xmpmeta><?xpacket end="w"?>""".encode()


PRIVATE_XMP = xmp(
    'e:GPSLatitude="SECRET" dji:GpsLongtitude="SECRET" tiff:Orientation="6" xmp:Rating="4"',
    "<photoshop:City>SECRET</photoshop:City><xmp:Thumbnails><rdf:Alt><rdf:li>SECRET</rdf:li></rdf:Alt></xmp:Thumbnails>"
    "<ext:LocationCreated><rdf:Bag><rdf:li>SECRET</rdf:li></rdf:Bag></ext:LocationCreated>",
)


def camera_exif(first=(), shot=()):
    exif = Image.Exif()
    exif.update(dict(first))
    exif[IFD.Exif] = dict(shot)
    return exif


def saved(image, format, **options):
    stream = io.BytesIO()
    (pillow_heif.from_pillow(image) if format == "HEIF" else image).save(stream, format=format, **options)
    return stream.getvalue()


def photo(format):
    """On its side, at 300 DPI, with a location."""
    blank = b"c" * len(OWNER.encode())  # Pillow would write the owner's name with question marks
    first = {Tag.Copyright: blank.decode(), Tag.Make: "Maker", Tag.Orientation: 6, Tag.XPTitle: "é".encode("utf-16le")}
    first |= {Tag.XResolution: 300, Tag.YResolution: 300, Tag.ResolutionUnit: 2}
    shot = {Tag.ExposureTime: IFDRational(1, 125), Tag.FocalLengthIn35mmFilm: 24, Tag.MakerNote: b"SECRET"}
    exif = camera_exif(first, shot | {Tag.ExposureBiasValue: IFDRational(-1, 3), Tag.LensModel: "24 mm"})
    exif[IFD.GPSInfo] = {GPS.GPSMapDatum: "SECRET"}
    text = PngImagePlugin.PngInfo()
    text.add_itxt("XML:com.adobe.xmp", PRIVATE_XMP)
    if format == "TIFF":
        exif[Tag.XMLPacket] = PRIVATE_XMP
    options = {"pnginfo": text} if format == "PNG" else {"xmp": PRIVATE_XMP}
    data = saved(Image.new("RGB", (96, 64), "teal"), format, exif=exif.tobytes(), **options)
    if format != "PNG":
        return data.replace(blank, OWNER.encode())
    return data.replace(*(chunk(b"eXIf", exif.tobytes()[6:].replace(blank, text)) for text in (blank, OWNER.encode())))


def chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif"])
@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF"])
def test_metadata_is_kept_without_the_location(format, suffix):
    source = photo(format)
    assert source.count(b"SECRET") == 7
    picture = read_picture(source)
    data = encode_picture(Picture.from_linear(picture.linear(), like=picture), suffix)
    assert b"SECRET" not in data and not picture.doubts
    with Image.open(io.BytesIO(data)) as image:
        exif, shot = image.getexif(), image.getexif().get_ifd(IFD.Exif)
        assert image.size == (64, 96) == (shot[Tag.ExifImageWidth], shot[Tag.ExifImageHeight])
        assert exif.get(Tag.Orientation, 1) == 1 and IFD.GPSInfo not in exif
        assert exif[Tag.Copyright].encode("latin-1").decode() == OWNER
        assert (exif[Tag.Make], exif[Tag.XPTitle], exif[Tag.XResolution]) == ("Maker", b"\xe9\0", 300)
        assert image.info.get("dpi", (300, 300)) == pytest.approx((300, 300), abs=0.01)
        assert (shot[Tag.ExposureTime], shot[Tag.ExposureBiasValue]) == pytest.approx((1 / 125, -1 / 3))
        packet = image.info["xmp"]
        assert "© Müller" in "".join(ElementTree.fromstring(packet).itertext())
        assert b'xmp:Rating="4"' in packet and b"Orientation" not in packet
    assert read_picture(data).fov == pytest.approx(picture.fov)


def test_the_old_thumbnail_is_dropped():
    thumbnail = saved(Image.new("RGB", (8, 8)), "JPEG", comment=b"SECRET")
    first = struct.pack("<HHHI4sI", 1, Tag.Make, 2, 3, b"Me\0\0", 26)
    second = struct.pack("<HHHIIHHIII", 2, 0x201, 4, 1, 56, 0x202, 4, 1, len(thumbnail), 0)
    source = saved(Image.new("RGB", (8, 8)), "JPEG", exif=b"Exif\0\0II*\0\x08\0\0\0" + first + second + thumbnail)
    data = encode_picture(read_picture(source), "jpg")
    assert b"SECRET" in source and b"SECRET" not in data
    assert Image.open(io.BytesIO(data)).getexif()[Tag.Make] == "Me"


def test_exr_psd_and_layers_keep_dpi_and_copyright(tmp_path):
    picture = read_picture(photo("JPEG"))
    layers = {"result": picture.linear(), "mask": np.ones((96, 64)), "shadow_multiply": picture.linear()}
    for data in encode_picture(picture, "exr"), write_layers(layers, tmp_path / "a.exr", like=picture).read_bytes():
        header = OpenEXR.File(io.BytesIO(data)).header()
        assert (header["owner"], header["xDensity"]) == (OWNER, 300)
    resources = PSDImage.open(io.BytesIO(encode_picture(picture, "psd"))).image_resources
    assert resources.get_data(Resource.RESOLUTION_INFO).horizontal == 300 << 16
    assert OWNER.encode() in resources.get_data(Resource.EXIF_DATA_1)
    assert b"dc:rights" in resources.get_data(Resource.XMP_METADATA)
    for source in data, *write_layers(layers, tmp_path / "folder", like=picture).glob("*.png"):
        metadata = read_picture(source).metadata
        assert (metadata.dpi, metadata.credits) == ((300, 300), {"Copyright": OWNER})


def test_copyright_from_png_text_and_iptc():
    text = PngImagePlugin.PngInfo()
    text.add_text("Copyright", OWNER)
    record = b"\x1c\2\x74" + struct.pack(">H", len(OWNER)) + OWNER.encode("latin-1")
    block = b"Photoshop 3.0\08BIM\4\4\0\0" + struct.pack(">I", len(record)) + record
    iptc = b"\xff\xed" + struct.pack(">H", len(block) + 2) + block
    blank = Image.new("RGB", (8, 8))
    for source in saved(blank, "PNG", pnginfo=text), saved(blank, "JPEG", extra=iptc):
        assert Image.open(io.BytesIO(encode_picture(read_picture(source), "png"))).info["Copyright"] == OWNER


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif"])
def test_dpi_turns_with_the_picture_and_is_never_made_up(suffix):
    blank = Image.new("RGB", (8, 6))
    turned = saved(blank, "JPEG", dpi=(300, 150), exif=camera_exif({Tag.Orientation: 8}))
    assert read_picture(encode_picture(read_picture(turned), suffix)).metadata.dpi == (150, 300)
    without = saved(blank, "JPEG", exif=camera_exif({Tag.Make: "Maker"}))
    assert read_picture(encode_picture(read_picture(without), suffix)).metadata.dpi is None


@pytest.mark.parametrize("byteorder", "<>")
@pytest.mark.parametrize("bigtiff", [False, True])
def test_any_tiffs_tags_are_read_but_not_the_description_of_its_layout(tmp_path, bigtiff, byteorder):
    tags = [(Tag.Orientation, "H", 1, 6, True), (Tag.Copyright, "s", 0, OWNER.encode(), True)]
    layout = {"bigtiff": bigtiff, "byteorder": byteorder, "resolution": (72, 72), "extratags": tags}
    tifffile.imwrite(tmp_path / "a.tif", np.zeros((4, 5), np.uint8), **layout)
    picture = read_picture(tmp_path / "a.tif")
    assert b"shape" not in encode_picture(picture, "tif")
    assert (picture.width, picture.metadata.dpi, picture.metadata.credits) == (4, (72, 72), {"Copyright": OWNER})


def test_metadata_too_long_for_a_jpeg_loses_only_its_longest_part():
    exif = camera_exif({Tag.Copyright: "Mine"}, {Tag.UserComment: b"x" * 70_000})
    packet = xmp(elements=f"<photoshop:History>{'x' * 70_000}</photoshop:History>")
    picture = read_picture(saved(Image.new("RGB", (8, 8)), "WEBP", exif=exif, xmp=packet))
    image = Image.open(io.BytesIO(encode_picture(picture, "jpg")))
    assert image.getexif()[Tag.Copyright] == "Mine" and b"dc:rights" in image.info["xmp"]
    assert len(encode_picture(picture, "png")) > 140_000


@pytest.mark.parametrize("packet", [PRIVATE_XMP[:-60], b'<!DOCTYPE a [<!ENTITY b "SECRET">]><a>&b;</a>'])
def test_xmp_that_cannot_be_checked_is_dropped_with_a_doubt(packet):
    picture = read_picture(saved(Image.new("RGB", (8, 8)), "JPEG", xmp=packet))
    assert "XMP" in picture.doubts[0] and b"SECRET" not in encode_picture(picture, "jpg")


@pytest.mark.filterwarnings("ignore")
def test_broken_exif_never_stops_a_picture():
    exif = bytearray(Image.open(io.BytesIO(photo("JPEG"))).info["exif"])
    random = np.random.default_rng(0)
    for _ in range(150):
        broken = np.array(exif)
        broken[random.integers(14, len(exif), 6)] = random.integers(0, 13, 6)
        picture = read_picture(saved(Image.new("RGB", (8, 8), "red"), "WEBP", exif=broken.tobytes(), lossless=True))
        for suffix in "jpg", "png", "tif", "exr":
            assert read_picture(encode_picture(picture, suffix)).linear()[0, 0] == pytest.approx([1, 0, 0], abs=0.02)


def test_a_gain_map_is_reported_and_no_longer_announced():
    blank = Image.new("RGB", (64, 64))
    google = saved(blank, "JPEG", xmp=xmp('xmlns:hdrgm="http://ns.adobe.com/hdr-gain-map/1.0/" hdrgm:Version="1.0"'))
    iso = bytes(imagecodecs.ultrahdr_encode(np.full((64, 64, 4), (3, 2, 1, 1), np.float16)))
    heic = saved(blank, "HEIF")
    brands = int.from_bytes(heic[:4])
    for source in google, iso, heic[: brands - 4] + b"tmap" + heic[brands:]:
        picture = read_picture(source)
        assert len(picture.doubts) == 1 and "gain map" in picture.doubts[0]
        assert picture.at_size(8, 8).doubts == picture.doubts
        data = encode_picture(picture, "jpg")
        assert b"hdrgm" not in data and not read_picture(data).doubts
    assert not read_picture(saved(blank, "MPO", save_all=True, append_images=[blank])).doubts


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_png_chunks_after_the_pixels_count(dtype):
    png = bytes(imagecodecs.png_encode(np.zeros((4, 6, 3), dtype)))
    late = chunk(b"eXIf", camera_exif({Tag.Orientation: 6}).tobytes()[6:]) + chunk(b"tEXt", b"Copyright\0Mine")
    picture = read_picture(png[:-12] + late + png[-12:])
    assert (picture.width, picture.height, picture.metadata.credits) == (4, 6, {"Copyright": "Mine"})


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_png_colour_codes_outrank_a_profile(dtype):
    def read(codes, color):
        png = bytes(imagecodecs.png_encode(np.full((2, 2, 3), color, dtype)))
        icc = chunk(b"iCCP", b"a\0\0" + zlib.compress(imagecodecs.cms_profile("adobergb")))
        return read_picture(png[:33] + chunk(b"cICP", bytes(codes)) + icc + png[33:])

    white = np.iinfo(dtype).max
    red = read((12, 13, 0, 1), (white, 0, 0))
    for picture in red, read_picture(encode_picture(red, "png")):
        assert picture.linear()[0, 0] == pytest.approx(P3_RED, abs=0.002)
    assert read((1, 8, 0, 1), white // 5).linear() == pytest.approx(0.2, abs=1e-3)
    video = np.array([16, 235, 16]) * (white + 1) // 256
    assert read((1, 13, 0, 0), video).linear()[0, 0] == pytest.approx([0, 1, 0], abs=1e-4)
    for codes, cause in ((9, 16, 0, 1), "PQ or HLG"), ((10, 17, 0, 1), "primaries 10"):
        with pytest.raises(InputError, match=cause):
            read(codes, 0)


@pytest.mark.parametrize(
    ("space", "rule", "green"), [(0xFFFF, "R03", ADOBE_GREEN), (2, "", ADOBE_GREEN), (0xFFFF, "R98", (0, 1, 0))]
)
def test_a_cameras_adobe_rgb_needs_no_profile(space, rule, green):
    exif = camera_exif(shot={Tag.ColorSpace: space, IFD.Interop: {1: rule}})
    source = saved(Image.new("RGB", (8, 8), (0, 255, 0)), "JPEG", exif=exif, quality=100)
    for each in source, Image.open(io.BytesIO(source)), encode_picture(read_picture(source), "jpg"):
        assert read_picture(each).linear()[0, 0] == pytest.approx(green, abs=0.01)


CROP = 'crs:HasCrop="True" crs:AlreadyApplied="True" crs:CropLeft="0.25" crs:CropTop="0" crs:CropRight="0.75" '


@pytest.mark.parametrize(
    ("recorded", "size", "packet", "half_width"),
    [
        ((360, 240), (360, 240), b"", 180),
        ((360, 240), (90, 60), b"", 180),
        ((360, 240), (240, 360), b"", 120),
        ((360, 240), (240, 240), b"", 120),
        ((360, 240), (100, 240), b"", 50),
        ((360, 240), (320, 240), b"", 160),
        ((360, 240), (360, 100), b"", 180),
        ((360, 240), (160, 120), b"", None),  # cropped, and perhaps resized
        ((100, 240), (100, 240), b"", None),  # no camera has this shape
        (None, (100, 100), b"", None),
        (None, (90, 120), xmp(CROP + 'crs:CropBottom="1"'), 90),
        (None, (120, 90), xmp(CROP + 'crs:CropBottom="1"'), 120),
        (None, (90, 60), xmp(CROP + 'crs:CropBottom="0.5"'), 90),
    ],
)
def test_a_crop_has_its_own_field_of_view_or_none(recorded, size, packet, half_width):
    """The frame is 360×240, and the lens 360 of its pixels long."""
    sides = dict(zip((Tag.ExifImageWidth, Tag.ExifImageHeight), recorded or (), strict=False))
    exif = camera_exif(shot={Tag.FocalLengthIn35mmFilm: 36, **sides})
    picture = read_picture(saved(Image.new("RGB", size), "JPEG", exif=exif, xmp=packet))
    fov = half_width and 2 * math.degrees(math.atan(half_width / 360))
    assert picture.fov == pytest.approx(fov)
    assert read_picture(encode_picture(picture, "jpg")).fov in (None, pytest.approx(fov))

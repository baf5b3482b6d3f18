import base64
import json
from pathlib import Path

import numpy as np
import pytest

COMPONENTS = {"int8": 5120, "uint8": 5121, "int16": 5122, "uint16": 5123, "uint32": 5125, "float32": 5126}
SHAPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}


@pytest.fixture
def samples():
    folder = Path(__file__).resolve().parents[3] / "shared" / "samples" / "formats" / "meshes"
    if not folder.is_dir():
        pytest.skip("the sample files in ../shared/samples/formats are absent")
    return folder


@pytest.fixture
def gltf(tmp_path):
    """Writes a glTF file of one primitive, by default a triangle, with the given top-level entries.

    Accessor 0 is POSITION, the other attributes follow, and then `more`. Integers are normalised unless named in `raw`.
    `edit` may change the header last.
    """

    def write(attributes=None, more=(), primitive=None, raw=(), edit=None, **entries):
        named = {"POSITION": np.float32([[0, 0, 0], [1, 0, 0], [0, 1, 0]]), **(attributes or {})}
        arrays = [*named.items(), *((None, array) for array in more)]
        primitive = {"attributes": {name: index for index, name in enumerate(named)}, **(primitive or {})}
        header = {
            "asset": {"version": "2.0"},
            "buffers": [
                {"uri": "data:;base64," + base64.b64encode(a.tobytes()).decode(), "byteLength": a.nbytes}
                for _, a in arrays
            ],
            "bufferViews": [{"buffer": i, "byteLength": a.nbytes} for i, (_, a) in enumerate(arrays)],
            "accessors": [
                {"bufferView": i, "count": len(a), "type": SHAPES[a[0].size], "componentType": COMPONENTS[a.dtype.name]}
                | ({"normalized": True} if name and name not in raw and a.dtype != np.float32 else {})
                for i, (name, a) in enumerate(arrays)
            ],
            "meshes": [{"primitives": [primitive | ({"material": 0} if "materials" in entries else {})]}],
            "nodes": [{"mesh": 0}],
            "scenes": [{"nodes": [0]}],
        } | entries
        if edit:
            edit(header)
        (tmp_path / "a.gltf").write_text(json.dumps(header))
        return tmp_path / "a.gltf"

    return write

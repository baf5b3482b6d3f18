"""What we are timed against. Each returns seconds."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch

from shadows import Light, Mesh
from shadows.shadow_map import cone_directions, disc_points
from spotlight.scene import Scene
from spotlight.speed.clock import measure

PAPER_STEPS = 20


def paper_sampler(device: torch.device) -> float:
    """ZeroComp at full size, in bfloat16: one two-branch step is timed, and counted twenty times."""
    from spotlight.evaluation.random_models import Architecture, random_models

    stock = random_models(Architecture(), with_controlnet=True)
    assert stock.controlnet is not None
    unet, controlnet = torch.nn.ModuleList([stock.unet, stock.controlnet]).eval().to(device, torch.bfloat16)
    latents, maps, prompt = (
        torch.ones(2, *shape, dtype=torch.bfloat16, device=device)
        for shape in ((4, 64, 64), (11, 512, 512), (77, 1024))
    )

    @torch.no_grad()
    def step() -> None:
        down, middle = controlnet(latents, 500, prompt, maps, return_dict=False)
        unet(latents, 500, prompt, down_block_additional_residuals=down, mid_block_additional_residual=middle)

    return PAPER_STEPS * measure(step, 1).seconds


def path_tracer(scene: Scene, light: Light) -> float:
    """Mitsuba on the scene's object and ground, at 49 samples a pixel, on all cores."""
    import mitsuba

    mitsuba.set_variant("scalar_rgb")
    caster, camera, transform = scene.subject.caster, scene.camera, mitsuba.ScalarTransform4f
    mesh = mitsuba.Mesh("object", len(caster.vertices), len(caster.faces))
    buffers = mitsuba.traverse(mesh)
    buffers["vertex_positions"] = caster.vertices.cpu().numpy().ravel()
    buffers["faces"] = caster.faces.cpu().numpy().ravel().astype(np.uint32)
    buffers.update()
    description = {
        "type": "scene",
        "integrator": {"type": "path", "max_depth": 6},
        "sensor": {
            "type": "perspective",
            "fov": float(np.degrees(2 * np.arctan(camera.width / 2 / camera.focal[0]))),
            "to_world": transform().look_at([0, 0, 0], (-camera.to_level[:, 2]).tolist(), [0, 1, 0]),
            "film": {"type": "hdrfilm", "width": camera.width, "height": camera.height},
        },
        "object": mesh,
        "ground": {
            "type": "rectangle",
            "to_world": transform().translate([0, scene.layout.ground, 0]).rotate([1, 0, 0], -90).scale(50),
        },
        "sky": {"type": "constant"},
        "sun": {"type": "directional", "direction": [-value for value in light.direction]},
    }
    loaded = mitsuba.load_dict(description)
    return measure(lambda: mitsuba.render(loaded, spp=49), 1, warm=False).seconds


def traced_shadow(mesh: Mesh, points: np.ndarray, light: Light, rays: int = 64) -> np.ndarray:
    """Embree's shadow on level ground, on all cores, the build included."""
    from embreex import mesh_construction, rtcore_scene

    scene = rtcore_scene.EmbreeScene()
    mesh_construction.TriangleMesh(scene, mesh.vertices, mesh.faces)
    directions = cone_directions(light, disc_points(rays)).astype(np.float32)

    def blocked(direction: np.ndarray) -> np.ndarray:
        return (scene.run(points, np.tile(direction, (len(points), 1)), query="OCCLUDED") >= 0) * direction[1]

    first = blocked(directions[0])  # builds the scene, which two threads must not do at once
    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        return sum(pool.map(blocked, directions[1:]), first) / directions[:, 1].sum()


def exr_writer(path: Path) -> float:
    """OpenEXR writing that file's channels again, from memory."""
    import OpenEXR

    loaded = OpenEXR.File(str(path), separate_channels=True)
    return measure(lambda: loaded.write(str(path)), 1, warm=False).seconds


def stock_estimators(photo: np.ndarray, device: torch.device) -> float:
    """ZoeDepth and SAM ViT-B's image encoder in float32, once each, already loaded."""
    from spotlight.networks import zoedepth
    from spotlight.networks.hub import pretrained, processor_of

    depth = pretrained("AutoModelForDepthEstimation", zoedepth.MODEL, device, "")
    sam = pretrained("SamModel", "facebook/sam-vit-base", device, "")
    inputs = processor_of(zoedepth.MODEL, "")(images=photo, return_tensors="pt").to(device)

    @torch.no_grad()
    def both() -> None:
        depth(**inputs)
        sam.get_image_embeddings(torch.zeros(1, 3, 1024, 1024, device=device))

    return measure(both, 1, warm=False).seconds

"""ComfyUI nodes. `python -m spotlight.comfyui FOLDER` puts them into a ComfyUI; see docs/comfyui.md."""

from spotlight.comfyui.nodes import Insert, Relight

NODE_CLASS_MAPPINGS = {"SpotLightRelight": Relight, "SpotLightInsert": Insert}
NODE_DISPLAY_NAME_MAPPINGS = {"SpotLightRelight": "SpotLight Relight", "SpotLightInsert": "SpotLight Insert"}

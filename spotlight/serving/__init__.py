"""What the front ends that take requests share: the studio, the HTTP service and the ComfyUI nodes."""

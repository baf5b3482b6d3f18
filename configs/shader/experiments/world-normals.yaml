# Normals in the room's axes, in place of the camera's.
normals: world

# The paper's baseline: L1 on tone-mapped illumination. Each other experiment changes one thing.
normals: camera
width: 32
light: false

# Also L1 on reflectance × illumination.
reconstruction: 1

"""Many objects in 3D: what plugs into the multi-object engine for boxes with a volume."""

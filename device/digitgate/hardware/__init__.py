"""Scanner, camera, card reader, pins and panel."""

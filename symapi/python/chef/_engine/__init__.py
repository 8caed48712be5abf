"""The Python side of the cpython engine's driver. It runs only inside the image, beside `_chef`."""

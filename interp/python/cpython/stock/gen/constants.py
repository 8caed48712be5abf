"""Prints MODULE NAME=VALUE for the integer constants of the built-in modules that describe the system."""

import importlib

for module in "_locale _signal _socket _ssl _stat errno fcntl mmap posix select termios time".split():
    for name, value in vars(importlib.import_module(module)).items():
        if name[0].isupper() and type(value) is int:
            print(module, f"{name}={value}")

"""A package with C extensions for this version and for an older one."""

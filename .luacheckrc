-- Our Lua runs on 5.1 and on 5.4, and tests for what only one of them has.
std = "max"
max_line_length = 120
exclude_files = {"bin", ".chef"}

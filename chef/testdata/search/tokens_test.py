import chef


@chef.given(chef.text(min_size=2, max_size=2), chef.binary(min_size=2, max_size=2))
def test_compare(text, data):
    assert text not in ("member", "other")
    for constant, symbolic in (("left", text), (b"left bytes", data)):
        assert constant != symbolic
    assert text != "right"
    assert data != b"right bytes"

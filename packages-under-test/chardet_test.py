"""Detection gives an answer for any bytes."""

import chardet
import chef


@chef.given(chef.binary(max_size=12))
def test_detect(data):
    chardet.detect(data)

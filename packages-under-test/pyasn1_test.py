"""Bad data raises only PyAsn1Error."""

import chef
from pyasn1.codec.ber import decoder
from pyasn1.error import PyAsn1Error


@chef.given(chef.binary(max_size=12))
@chef.allow(PyAsn1Error)
def test_decode(data):
    decoder.decode(data)
